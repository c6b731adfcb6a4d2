#pragma once

// `gputune` links no MPI. Under a launcher it hands over to gputune-mpi, the same program with other bodies for the
// last two functions here.

#include "tuner/cluster/transport.hpp"

namespace gputune {

/// How many ranks mpirun or srun says that it has started: 1 without either, and with GPUTUNE_MPI=0.
int launched_ranks();

/// Null unless this process is one of several ranks. In `gputune` it then never returns.
cluster::Transport* join_cluster();
/// The last thing that a process does.
void leave_cluster(int exit_code);

} // namespace gputune
