gputune_tests(LINK gputune_bandit)
