#include "tests/tool/tune/tuning_support.hpp"

#include <pty.h>

#include <array>

using namespace gputune;

namespace {

std::string shown_on_a_terminal(const Project& project, const std::string& no_color) {
    int ours = -1;
    int theirs = -1;
    REQUIRE(::openpty(&ours, &theirs, nullptr, nullptr, nullptr) == 0);
    const Descriptor screen(ours);
    Command command = project.command(Project::words());
    command.environment.insert({{"TERM", "xterm"}, {"NO_COLOR", no_color}});
    command.descriptors = {{1, theirs}, {2, theirs}};
    Process tuner(command);
    ::close(theirs);
    std::string shown;
    std::array<char, 4096> chunk{};
    for (ssize_t count = 0; (count = ::read(ours, chunk.data(), chunk.size())) > 0;) {
        shown.append(chunk.data(), count);
    }
    CHECK(tuner.wait() == 0);
    return shown;
}

} // namespace

TEST_CASE("a terminal gets a bar with the best so far, in colour unless NO_COLOR is set") {
    const Project project("__global__ void k(int* y) { y[threadIdx.x] = 1; }",
                          "kernel: k\nparameters: {B: [32, 64]}\nblock: [B]\ngrid: [1]\narguments: [{name: y, type: "
                          "int32, size: B, expect: 1}]\n");
    const std::string coloured = shown_on_a_terminal(project, "");
    CHECK_CONTAINS(coloured, "\r[");
    CHECK_CONTAINS(coloured, ", best ");
    CHECK_CONTAINS(coloured, "\033[32m");
    const std::string plain = shown_on_a_terminal(project, "1");
    CHECK_CONTAINS(plain, "\r[");
    CHECK(plain.find("\033[0m") == std::string::npos);
}

TEST_CASE("messages that cannot be written are dropped, while results that cannot are an error") {
    const Project project("__global__ void k(int* y) { y[threadIdx.x] = B; }",
                          "kernel: k\nparameters: {B: [32]}\nblock: [B]\ngrid: [1]\narguments: [{name: y, type: "
                          "int32, size: B}]\n");
    const auto with = [&](const std::string& redirection) {
        Command command = project.command(Project::words());
        command.arguments.insert(command.arguments.begin(), {"sh", "-c", "exec \"$@\" " + redirection, "sh"});
        return run_command(command);
    };
    CHECK_CONTAINS(with("2>/dev/full").out, "Verified against the default configuration");
    CHECK_CONTAINS(with(">/dev/full").err, "cannot write the results: No space left on device");
}
