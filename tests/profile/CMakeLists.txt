gputune_tests(profile CPU GPU)
