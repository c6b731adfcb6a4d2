gputune_library(gputune_job_read gputune_job yaml-cpp COLD)
