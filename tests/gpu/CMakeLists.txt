gputune_tests(gpu GPU)
