gputune_tests(LINK gputune_engine)
