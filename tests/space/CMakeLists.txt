gputune_tests(space LINK gputune_space)
