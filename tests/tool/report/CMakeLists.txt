gputune_tests(LINK gputune_report)
