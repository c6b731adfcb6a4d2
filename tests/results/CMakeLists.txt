gputune_tests(results CPU GPU LINK gputune_api)
