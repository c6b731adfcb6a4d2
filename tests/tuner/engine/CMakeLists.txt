gputune_tests(CPU LINK gputune_api gputune_db)
target_compile_definitions(test_tuner_engine PRIVATE TEST_CMAKE="${CMAKE_COMMAND}")
