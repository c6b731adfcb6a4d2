gputune_tests(LINK gputune_commands)
target_sources(test_tool_report PRIVATE ${PROJECT_SOURCE_DIR}/tool/launch/hand_over.cpp)
