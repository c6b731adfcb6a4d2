gputune_tests(CPU)
target_compile_definitions(test_docs PRIVATE GPUTUNE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
