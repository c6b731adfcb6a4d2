if(TARGET gputune_cpu_compiler)
  gputune_tests(LINK gputune_cpu_compiler gputune_cpu_runtime)
endif()
