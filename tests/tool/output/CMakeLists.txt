gputune_tests(CPU)
