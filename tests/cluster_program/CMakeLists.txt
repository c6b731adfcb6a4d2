if(TARGET gputune-mpi)
  gputune_tests(cluster_program CPU)
endif()
