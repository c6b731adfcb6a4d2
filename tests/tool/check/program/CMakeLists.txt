gputune_tests(CPU GPU)
