gputune_tests(examples CPU GPU LINK gputune_base)
