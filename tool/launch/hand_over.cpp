#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "tool/launch/launcher.hpp"

#include <unistd.h>

#include <vector>

namespace gputune {

cluster::Transport* join_cluster() {
    if (launched_ranks() < 2) {
        return nullptr;
    }
    const fs::path program = install_prefix() / "libexec/gputune/gputune-mpi";
    if (!fs::exists(program)) {
        throw SystemError(
            "this is one of {} ranks, but gputune was built without MPI ({} is missing): install Open MPI "
            "and build it again, or set GPUTUNE_MPI=0 to have each rank work alone",
            launched_ranks(), program.string());
    }
    std::string words = read_file("/proc/self/cmdline");
    std::vector<char*> arguments;
    for (std::size_t start = 0; start < words.size(); start = words.find('\0', start) + 1) {
        arguments.push_back(&words[start]);
    }
    arguments.push_back(nullptr);
    ::execv(program.c_str(), arguments.data());
    throw_errno("cannot start " + program.string());
}

void leave_cluster(int /*exit_code*/) {}

} // namespace gputune
