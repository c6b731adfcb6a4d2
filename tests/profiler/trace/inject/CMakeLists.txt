if(NOT TARGET gputune-trace)
  return()
endif()

gputune_tests(LINK gputune_trace_inject)
target_link_libraries(test_profiler_trace_inject PRIVATE stand_in_paths)
add_dependencies(test_profiler_trace_inject stand_in gputune-trace)
