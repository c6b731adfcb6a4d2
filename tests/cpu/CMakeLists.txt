if(TARGET gputune_cpu_compiler)
  gputune_tests(cpu LINK gputune_cpu_compiler gputune_cpu_runtime)
endif()
