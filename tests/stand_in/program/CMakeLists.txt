gputune_tests(stand_in CPU LINK stand_in_paths)
target_compile_definitions(test_stand_in PRIVATE CALL_LOG_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/../call_log"
  NEW_LOG_FOLDER="${folder}/call_log")
add_dependencies(test_stand_in stand_in gputune-worker-cpu)
