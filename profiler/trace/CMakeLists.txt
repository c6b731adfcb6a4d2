gputune_library(gputune_trace_reader gputune_base)
if(TARGET gputune_counters)
  add_subdirectory(inject)
endif()
