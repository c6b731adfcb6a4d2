gputune_tests(search LINK gputune_search gputune_replay)
