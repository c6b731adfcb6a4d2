#pragma once

// `gputune` links no MPI. Under a launcher it execs gputune-mpi, the same program with different implementations of the
// last two functions here.

#include "tuner/cluster/transport.hpp"

namespace gputune {

/// The number of ranks started by mpirun or srun: 1 without a launcher, or with GPUTUNE_MPI=0.
int launched_ranks();

/// Returns null unless this process is one of several ranks. In that case, in `gputune`, it never returns.
cluster::Transport* join_cluster();
/// Call this last, just before the process exits.
void leave_cluster(int exit_code);

} // namespace gputune
