gputune_library(gputune_job_resolve gputune_job FOLDERS ../data)
