#include "tool/launch/launcher.hpp"

#include "profiler/base/files.hpp"

#include <cstdlib>

namespace gputune {

int launched_ranks() {
    if (environment_variable("GPUTUNE_MPI") == "0") {
        return 1;
    }
    // SLURM_NTASKS is no use, since a batch script has it too. mpirun's own count comes first, because inside a Slurm
    // job it starts its daemons through srun.
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (const auto count = environment_variable(name)) {
            return std::atoi(count->c_str());
        }
    }
    return 1;
}

} // namespace gputune
