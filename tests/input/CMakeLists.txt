gputune_tests(input LINK gputune_client)
