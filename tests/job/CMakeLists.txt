gputune_tests(job LINK gputune_job gputune_init rapidcheck)
