// Holds the driver and CUPTI calls of a plain job to those of the last version that ran on a GPU.
// The stand-in's README.md says what to do when this fails.

#include "profiler/base/text.hpp"
#include "tests/stand_in/program/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

using namespace gputune;

namespace {

constexpr const char* plain_kernel = R"(
extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
})";

constexpr const char* plain_job = R"(kernel: saxpy
parameters: {BLOCK: [128, 256]}
block: [BLOCK]
grid: [ceil(1000 / BLOCK)]
arguments:
  - {name: n, type: int32, value: 1000}
  - {name: a, type: float, value: 2.5}
  - {name: x, type: float, size: 1024, fill: random}
  - {name: y, type: float, size: 1000, fill: random}
)";

/// Writes lines that repeat one after another only once, with how often they came, so that a person can read the log.
std::string fold_repeats(std::span<const std::string_view> lines) {
    constexpr std::size_t longest_cycle = 16;
    std::string folded;
    while (!lines.empty()) {
        std::size_t length = 1;
        std::size_t times = 1;
        for (std::size_t cycle = 1; cycle <= longest_cycle && 2 * cycle <= lines.size() && times == 1; ++cycle) {
            times = 1 + (std::ranges::mismatch(lines, lines.subspan(cycle)).in1 - lines.begin()) / cycle;
            length = times > 1 ? cycle : 1;
        }
        folded += times > 1 ? fmt::format("{} times:\n", times) : "";
        for (const std::string_view line : lines.first(length)) {
            folded += fmt::format("{}{}\n", times > 1 ? "  " : "", line);
        }
        lines = lines.subspan(length * times);
    }
    return folded;
}

std::string log_of_plain_job() {
    StandInMachine machine(plain_kernel, plain_job);
    fs::create_directory(machine.path("log"));
    machine.variables = {"STAND_IN_LOG=" + machine.path("log").string()};
    if (const auto tree = environment_variable("STAND_IN_OTHER_VERSION")) {
        machine.program = *tree + "/build/bin/gputune";
        machine.variables.push_back("STAND_IN_SOURCE_TREE=" + *tree);
    }
    REQUIRE(machine.tune()["best"].is_object());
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
    const Finished compared = run_command({.arguments = {"diff", kept / "reference.log", taken / "reference.log"}});
    REQUIRE_MESSAGE(compared.status <= 1, compared.err);
    write_file(taken / "differences.diff", compared.out);
    CHECK(compared.out == without_comments(read_file(kept / "differences.diff")));
}
