gputune_tests(LINK gputune_protocol)
