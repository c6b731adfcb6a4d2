gputune_tests(best LINK gputune_best)
target_compile_definitions(test_best PRIVATE TEST_CMAKE="${CMAKE_COMMAND}" TEST_COMPILER="${CMAKE_CXX_COMPILER}")
