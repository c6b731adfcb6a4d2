gputune_tests(trace LINK gputune_trace_reader)
