gputune_tests(profile_gpu GPU)
