gputune_tests(check_program CPU GPU)
