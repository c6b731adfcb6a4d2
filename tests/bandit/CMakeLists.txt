gputune_tests(bandit LINK gputune_bandit)
