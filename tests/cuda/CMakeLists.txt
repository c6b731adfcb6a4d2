if(TARGET gputune-worker-cuda)
  gputune_tests(cuda LINK gputune_client)
endif()
