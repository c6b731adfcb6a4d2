gputune_tests(t1 LINK gputune_job gputune_space)
