# The library is used through its C interface alone, and gputune_db only makes the stores.
gputune_tests(LINK gputune_api gputune_db)
target_compile_definitions(test_tool_api PRIVATE GPUTUNE_SANITISED=$<IF:$<BOOL:${sanitised}>,true,false>)
