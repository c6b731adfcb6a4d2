gputune_tests(LINK gputune_check)
