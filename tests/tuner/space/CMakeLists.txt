gputune_tests(LINK gputune_space)
