gputune_tests(job_kernels CPU GPU)
