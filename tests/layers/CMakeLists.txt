gputune_tests()
target_compile_definitions(test_layers PRIVATE GPUTUNE_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(test_layers gputune_api)
