gputune_tests(tune CPU GPU)
