gputune_tests(LINK gputune_device)
