gputune_tests(LINK gputune_schedule)
