gputune_tests(classify LINK gputune_classify)
