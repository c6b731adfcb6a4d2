gputune_tests(protocol LINK gputune_protocol)
