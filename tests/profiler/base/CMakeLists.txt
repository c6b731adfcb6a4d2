gputune_tests(LINK gputune_base)
