gputune_tests(schedule LINK gputune_schedule)
