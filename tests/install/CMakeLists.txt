# The archive and FetchContent ways take minutes, and are run by hand: see ./run.
if(TARGET gputune-worker-cpu AND PROJECT_IS_TOP_LEVEL)
  add_test(NAME install/moved_tree COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR} install)
endif()
