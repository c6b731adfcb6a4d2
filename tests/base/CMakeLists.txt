gputune_tests(base LINK gputune_base)
