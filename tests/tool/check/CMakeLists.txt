gputune_tests(LINK gputune_commands)
