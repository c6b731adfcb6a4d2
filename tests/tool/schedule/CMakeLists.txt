gputune_tests(CPU GPU LINK gputune_engine)
