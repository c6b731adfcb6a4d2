gputune_tests(tune CPU GPU LINK gputune_db)
