if(TARGET gputune_counters)
  gputune_tests(counters LINK gputune_counters gputune_cuda)
endif()
