if(TARGET gputune-worker-cuda)
  gputune_tests(LINK gputune_client gputune_job_read)
endif()
