gputune_tests(driver GPU LINK gputune_cuda_runtime)
