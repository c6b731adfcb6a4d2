gputune_tests(GPU LINK gputune_cuda_runtime)
