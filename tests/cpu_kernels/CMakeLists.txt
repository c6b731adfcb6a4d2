gputune_tests(cpu_kernels CPU GPU)
