gputune_tests(GPU)
