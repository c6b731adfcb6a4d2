gputune_tests(schedule_program CPU GPU LINK gputune_runs)
