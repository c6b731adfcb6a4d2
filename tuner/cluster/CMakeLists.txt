gputune_library(gputune_cluster gputune_client gputune_replay COLD)
target_compile_definitions(gputune_cluster PRIVATE GPUTUNE_VERSION="${PROJECT_VERSION}")

set(MPI_CXX_SKIP_MPICXX ON)
gputune_find_optional(GPUTUNE_MPI MPI COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_subdirectory(mpi)
endif()
