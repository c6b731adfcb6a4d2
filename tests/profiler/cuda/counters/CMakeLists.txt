if(TARGET gputune_counters)
  gputune_tests(LINK gputune_classify gputune_client gputune_counters gputune_cuda)
endif()
