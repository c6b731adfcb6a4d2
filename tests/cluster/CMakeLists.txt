gputune_tests(cluster LINK gputune_tune)
