#include "profiler/base/error.hpp"
#include "tool/launch/launcher.hpp"
#include "tuner/cluster/mpi/mpi_transport.hpp"

#include <cstdlib>

namespace gputune {
namespace {

std::optional<cluster::MpiTransport> world;

} // namespace

cluster::Transport* join_cluster() {
    const int launched = launched_ranks();
    // A `prepare` script inherits the launcher's variables, but a gputune that it starts is not a rank.
    ::setenv("GPUTUNE_MPI", "0", 1);
    // mpirun gives each rank a terminal, even when its own output goes to a file.
    ::setenv("TERM", "dumb", 1);
    world.emplace();
    if (world->size() < 2) {
        throw SystemError(
            "the launcher started {} ranks, but MPI sees this one alone: give srun --mpi=pmix, or use the "
            "mpirun of the MPI that gputune was built with",
            launched);
    }
    return &*world;
}

void leave_cluster(int exit_code) {
    if (world) {
        world->finish(exit_code);
    }
}

} // namespace gputune
