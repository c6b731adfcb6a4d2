// Through the built program, since these kernels end their worker.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

using namespace gputune;

namespace {

Finished tune_body(const std::string& body, const std::vector<std::string>& more = {"--job-parameters-only"}) {
    const Sandbox sandbox;
    sandbox.write("k.cu",
                  "__global__ void k(const float* x, float* y) {\nconst int i = blockIdx.x * 64 + threadIdx.x;\n" +
                      body + "}");
    sandbox.write("job.yaml", R"(
source: k.cu
kernel: k
block: [64]
grid: [2]
arguments: [{name: x, type: float, size: 101, fill: 1}, {name: y, type: float, size: 101, fill: 0}]
)");
    std::vector<std::string> words = {"tune", "job.yaml", "--device", "cpu"};
    words.insert(words.end(), more.begin(), more.end());
    Command command = sandbox.command(words);
    command.environment["GPUTUNE_PRINTF"] = "1";
    return run_command(command);
}

std::string failure_of(const std::string& body) {
    const Finished finished = tune_body(body);
    CHECK(finished.status == 1);
    return finished.err;
}

} // namespace

TEST_CASE("an access just past a buffer names it") {
    CHECK_CONTAINS(failure_of("if (i < 101) y[i] = x[i + 1];"), "a read just past the end of buffer 'x'");
    CHECK_CONTAINS(failure_of("if (i <= 101) y[i] = 2;"), "a write just past the end of buffer 'y'");
    CHECK_CONTAINS(failure_of("if (i == 3) y[i] = x[int(x[0]) * 111];"), "a read 40 bytes past the end of buffer 'x'");
    CHECK_CONTAINS(failure_of("if (i == 0) y[-5000] = 2;"), "before the start of buffer 'y'");
    CHECK_CONTAINS(failure_of("extern __shared__ float s[]; s[i] = 1; __syncthreads(); y[0] = s[1];"),
                   "past the end of the block's shared memory");
}

TEST_CASE("a failed assertion and a trap say so") {
    CHECK_CONTAINS(failure_of("assert(i < 100);"), "k.cu:3: assertion `i < 100` failed");
    CHECK_CONTAINS(failure_of("if (i == 70) __trap();"), "the kernel trapped");
}

TEST_CASE("synchronisation that lanes in step cannot honour stops the kernel") {
    CHECK_CONTAINS(failure_of("if (i % 2) { y[i / 2] = 1; __syncthreads(); } else { __syncthreads(); y[100] = x[0]; }"),
                   "divergent __syncthreads()");
    CHECK_CONTAINS(
        failure_of("if (i % 2) y[i / 2] = __shfl_sync(~0u, i, 0); else y[100] = __shfl_sync(~0u, 7, 1) * x[i / 2];"),
        "do not all reach");
}

TEST_CASE("a kernel's printf is seen, and stays out of the results") {
    const Finished finished = tune_body(R"(if (i == 65) printf("thread %d has %.1f\n", i, x[i]); y[0] = 1;)",
                                        {"--job-parameters-only", "--json"});
    CHECK(finished.status == 0);
    CHECK_CONTAINS(finished.err, "thread 65 has 1.0");
    CHECK(finished.out.find("thread 65") == std::string::npos);
}

TEST_CASE("the device's own parameters are searched beside the job's") {
    const Finished finished = tune_body("if (i < 101) y[i] = x[i];", {"--strategy", "exhaustive"});
    CHECK(finished.status == 0);
    for (const char* setting : {"cpu.lanes=16", "cpu.lanes=0", "cpu.lanes=64"}) {
        CHECK_CONTAINS(finished.err, setting);
    }
}
