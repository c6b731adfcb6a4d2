gputune_tests(input)
