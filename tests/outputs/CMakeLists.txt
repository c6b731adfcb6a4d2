gputune_tests(outputs CPU)
