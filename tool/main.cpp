#include "tool/command.hpp"

#include <cstdio>

int main(int argc, char** argv) {
    using namespace gputune;
    try {
        const int code = run_command_line({argv + 1, argv + argc});
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            throw_errno("cannot write the results");
        }
        return code;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "gputune: %s\n", error.what());
        const auto* ours = dynamic_cast<const Error*>(&error);
        return static_cast<int>(ours != nullptr ? ours->code() : ExitCode::system);
    }
}
