#include "profiler/base/process.hpp"
#include "tool/command.hpp"
#include "tool/launch/launcher.hpp"
#include "tool/output/terminal.hpp"

#include <cstdio>

int main(int argc, char** argv) {
    using namespace gputune;
    int code = 0;
    try {
        reset_inherited_state();
        code = run_command_line({argv + 1, argv + argc});
        flush_results();
    } catch (const std::exception& error) {
        std::fflush(stdout);
        std::fprintf(stderr, "gputune: %s\n", error.what());
        code = static_cast<int>(exit_code_of(error));
    }
    leave_cluster(code);
    return code;
}
