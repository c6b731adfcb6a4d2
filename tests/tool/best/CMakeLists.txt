gputune_tests(LINK gputune_engine)
target_compile_definitions(test_tool_best PRIVATE TEST_CMAKE="${CMAKE_COMMAND}" TEST_COMPILER="${CMAKE_CXX_COMPILER}")
