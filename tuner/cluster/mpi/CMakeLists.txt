gputune_library(gputune_mpi gputune_cluster MPI::MPI_CXX COLD)
