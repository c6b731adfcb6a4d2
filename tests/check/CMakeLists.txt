gputune_tests(check LINK gputune_check)
