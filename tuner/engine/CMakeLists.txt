add_subdirectory(select)
gputune_library(gputune_engine
  gputune_classify gputune_cluster gputune_job_read gputune_schedule gputune_search gputune_select gputune_trace_reader
  COLD FOLDERS best compare profile report run tune)
