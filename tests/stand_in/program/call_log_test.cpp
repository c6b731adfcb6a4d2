// Holds the driver and CUPTI calls of a plain job to those of the last version that ran on a GPU.
// The stand-in's README.md says what to do when this fails.

#include "profiler/base/text.hpp"
#include "tests/stand_in/program/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

using namespace gputune;

namespace {

/// Both configurations give the same result. The second is quicker, so the log has a winner that is not the default.
constexpr const char* plain_kernel = R"(
extern "C" __global__ void add(int n, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float twice = 0;
    for (int step = 0; step < STEPS; ++step) twice = 0.5f * twice + x[i];
    if (i < n) y[i] += twice;
})";

constexpr const char* plain_job = R"(kernel: add
parameters: {STEPS: [4000, 400]}
block: [128]
grid: [8]
arguments:
  - {name: n, type: int32, value: 1000}
  - {name: x, type: float, size: 1024, fill: random}
  - {name: y, type: float, size: 1000, fill: random}
)";

/// Writes lines that repeat one after another only once, with how often they came, so that a person can read the log.
std::string fold_repeats(std::span<const std::string_view> lines, const std::string& indent = "") {
    std::string folded;
    while (!lines.empty()) {
        std::size_t length = 1;
        std::size_t times = 1;
        for (std::size_t cycle = 1; 2 * cycle <= lines.size(); ++cycle) {
            const std::size_t count =
                1 + (std::ranges::mismatch(lines, lines.subspan(cycle)).in1 - lines.begin()) / cycle;
            if (count > 1 && cycle * count > length * times) {
                length = cycle;
                times = count;
            }
        }
        folded += times > 1
                      ? fmt::format("{}{} times:\n{}", indent, times, fold_repeats(lines.first(length), indent + "  "))
                      : fmt::format("{}{}\n", indent, lines.front());
        lines = lines.subspan(length * times);
    }
    return folded;
}

std::string log_of_plain_job() {
    StandInMachine machine(plain_kernel, plain_job);
    if (const auto tree = environment_variable("STAND_IN_OTHER_VERSION")) {
        machine.program = *tree + "/build/bin/gputune";
        machine.variables.push_back("STAND_IN_SOURCE_TREE=" + *tree);
    }
    // Configurations are tried in the order in which their compiles end. With the default stored, only one is left.
    // The timeout is long because another version's support kernels are compiled at their first launch.
    REQUIRE(machine.tune({"--trials", "1", "--timeout", "120s"})["best"]["config"]["STEPS"] == 4000);
    fs::create_directory(machine.path("log"));
    machine.variables.push_back("STAND_IN_LOG=" + machine.path("log").string());
    REQUIRE(machine.tune({"--timeout", "120s"})["best"]["config"]["STEPS"] == 400);
    // The files are named after processes' ids, so they are put in the order of their contents.
    std::multiset<std::string> processes;
    for (const fs::directory_entry& file : fs::directory_iterator(machine.path("log"))) {
        processes.insert("== a process\n" + fold_repeats(split_lines(read_file(file))));
    }
    return join({processes.begin(), processes.end()}, "");
}

std::string without_comments(std::string_view text) {
    std::string rest;
    for (const std::string_view line : split_lines(text)) {
        rest += line.empty() || line.starts_with('#') ? "" : fmt::format("{}\n", line);
    }
    return rest;
}

} // namespace

TEST_CASE("a plain job makes the calls that it made on a GPU, but for the differences that are listed") {
    const fs::path kept = CALL_LOG_FOLDER;
    const fs::path taken = NEW_LOG_FOLDER;
    fs::create_directories(taken);
    write_file(taken / "reference.log", log_of_plain_job());
    const Finished replaced =
        run_command({.arguments = {"sed", "-f", kept / "replacements.sed", kept / "reference.log"}});
    REQUIRE_MESSAGE(replaced.status == 0, replaced.err);
    const Sandbox scratch;
    const Finished compared =
        run_command({.arguments = {"diff", scratch.write("expected.log", replaced.out), taken / "reference.log"}});
    REQUIRE_MESSAGE(compared.status <= 1, compared.err);
    write_file(taken / "differences.diff", compared.out);
    CHECK(compared.out == without_comments(read_file(kept / "differences.diff")));
}
