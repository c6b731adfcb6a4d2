gputune_tests(CPU LINK stand_in_paths)
target_compile_definitions(test_stand_in_program PRIVATE CALL_LOG_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/../call_log"
  NEW_LOG_FOLDER="${folder}/call_log")
add_dependencies(test_stand_in_program stand_in gputune-worker-cpu)
