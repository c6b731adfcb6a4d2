gputune_tests(report LINK gputune_report)
