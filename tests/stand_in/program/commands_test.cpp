// Each command through the real CUDA worker, its support kernels and its timers, with verification on.

#include "tests/stand_in/program/machine.hpp"

#include <fmt/core.h>

#include <cstring>

using namespace gputune;

namespace {

/// How each value of V ended: "ok", or "wrong: the reason".
std::map<int, std::string> endings(const Json& tuned) {
    std::map<int, std::string> ended;
    for (const Json& trial : tuned.at("trials")) {
        const std::string status = trial.at("status");
        ended[trial.at("config").at("V")] =
            status == "ok" ? status : status + ": " + trial.at("reason").get<std::string>();
    }
    return ended;
}

/// It ends at twice `x` whatever STEPS is, and its time grows with STEPS.
std::string settling_kernel(const std::string& steps, const std::string& result = "sum") {
    return fmt::format(R"(
        __global__ void k(const float* x, float* y) {{
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            float sum = 0;
            for (int step = 0; step < {}; ++step) sum = 0.5f * sum + x[i];
            y[i] = {};
        }})",
                       steps, result);
}

constexpr const char* settling_job = R"(kernel: k
block: [64]
grid: [16]
arguments:
  - {name: x, type: float, size: 1024, fill: i + 1}
  - {name: y, type: float, size: 1024}
)";

} // namespace

TEST_CASE("each way of going wrong costs one trial, and the search goes on") {
    const StandInMachine machine(R"(
        #include <cassert>
        __global__ void k(int* y) {
            y[threadIdx.x] = threadIdx.x + (V == 1 && threadIdx.x == 17);
            if (V == 2) y[32] = 1;
            if (V == 3) y[-1] = 1;
            if (V == 4) y[1 << 18] = 1;
            if (V == 5) asm volatile("membar.gl;");
            if (V == 6) __trap();
        })",
                                 "kernel: k\nparameters: {V: 'list(range(8))'}\nblock: [32]\ngrid: [1 + V // 7]\n"
                                 "arguments: [{name: y, type: int32, size: 32, expect: i}]\n");
    const Json tuned = machine.tune();
    CHECK(tuned["device"]["timer"] == "cupti");
    auto ended = endings(tuned);
    CHECK(ended[0] == "ok");
    CHECK_CONTAINS(ended[1], "wrong: y[17] is 18");
    CHECK_CONTAINS(ended[2], "past the end");
    CHECK_CONTAINS(ended[3], "before the start");
    CHECK_CONTAINS(ended[4], "crash: an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)");
    CHECK_CONTAINS(ended[5], "the stand-in driver cannot run this kernel");
    CHECK_CONTAINS(ended[6], "crash: ");
    CHECK(ended[7] == "ok");
}

TEST_CASE("a kernel that hangs is a timeout") {
    const StandInMachine machine("__global__ void k(volatile int* y) { while (*y == V) {} }",
                                 "kernel: k\nparameters: {V: [1]}\nblock: [1]\ngrid: [1]\n"
                                 "arguments: [{name: y, type: int32, size: 1, fill: 1, verify: false}]\n");
    CHECK_CONTAINS(endings(machine.tune({"--timeout", "1s"}, 1))[1], "timeout: ");
}

TEST_CASE("both timers find the configuration that does the least work, and only events count the launch's latency") {
    StandInMachine machine(settling_kernel("V"), settling_job + std::string("parameters: {V: [9000, 40, 3000]}\n"));
    const Json by_cupti = machine.tune();
    machine.variables = {"GPUTUNE_TIMER=events"};
    const Json by_events = machine.tune();
    CHECK(by_cupti["best"]["config"]["V"] == 40);
    CHECK(by_events["best"]["config"]["V"] == 40);
    CHECK(by_events["best"]["time_ms"].get<double>() - by_cupti["best"]["time_ms"].get<double>() == doctest::Approx(1));
}

TEST_CASE("check passes a harmless edit, and finds a slow one and a wrong one") {
    const StandInMachine machine(settling_kernel("40"), settling_job);
    static_cast<void>(machine.answer("check", {"--save", "before"}));
    const auto check_edit = [&](const std::string& source, int status) {
        machine.write("k.cu", source);
        return machine.answer("check", {"--against", "before"}, status)["jobs"][0];
    };
    CHECK(check_edit(settling_kernel("41"), 0)["outcome"] == "same");
    CHECK(check_edit(settling_kernel("4000"), 1)["outcome"] == "slower");
    const Json wrong = check_edit(settling_kernel("40", "i == 700 ? 0 : sum"), 1);
    CHECK(wrong["outcome"] == "wrong");
    CHECK_CONTAINS(wrong["reason"], "y[700]");
}

TEST_CASE("run saves what a pipeline of templates computes through variables, built by either compiler") {
    constexpr const char* source = R"(
        __constant__ int weights[2];
        __device__ int total = 100;
        namespace {
        template <class T, int SCALE> __global__ void add(const T* x) {
            atomicAdd(&total, SCALE * weights[threadIdx.x % 2] * x[threadIdx.x]);
        }
        }
        __global__ void spread(int* y) {
            static int launches = 5;
            y[threadIdx.x] = total + threadIdx.x + launches;
            __syncthreads();
            if (threadIdx.x == 0) ++launches;
        })";
    constexpr const char* job = R"(
symbols: [{name: weights, type: int32, size: 2, fill: i + 1}]
buffers: [{name: x, type: int16, size: 64, fill: 1}, {name: y, type: int32, size: 4}]
steps:
  - {kernel: "add<short, 3>", grid: 1, block: 64, arguments: [x]}
  - {kernel: spread, grid: 1, block: 4, arguments: [y]}
)";
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        const StandInMachine machine(source, "compiler: " + compiler + job);
        static_cast<void>(machine.answer("run", {"--iterations", "2", "-o", "out"}));
        const std::string file = read_file(machine.path("out/y.npy"));
        std::array<int, 4> saved{};
        std::memcpy(saved.data(), file.data() + file.size() - sizeof saved, sizeof saved);
        constexpr int first = 100 + 3 * (32 * 1 + 32 * 2) + 5;
        CAPTURE(compiler);
        CHECK(saved == std::array{first, first + 1, first + 2, first + 3});
    }
}

TEST_CASE("a sliced build by nvcc gives each range of blocks its place in the grid") {
    const StandInMachine machine(
        "__global__ void k(int* y) { y[blockIdx.x * 32 + threadIdx.x] = blockIdx.x + gridDim.x; }",
        "compiler: nvcc\nkernel: k\nstreams: [4]\nblock: [32]\ngrid: [8]\n"
        "arguments: [{name: y, type: int32, size: 256, expect: i // 32 + 8, per_block: 32}]\n");
    const Json ran = machine.answer("run", {"--set", "STREAMS=4"});
    CHECK(ran["verified"] == true);
    CHECK(ran["stages"]["chunks"] == 4);
}

TEST_CASE("profile gives a verdict from the counting build") {
    const StandInMachine machine(R"(
        __global__ void k(float* y) {
            float sum = threadIdx.x;
            for (int step = 0; step < 100000; ++step) sum = 0.5f * sum + 1;
            y[blockIdx.x * blockDim.x + threadIdx.x] = sum;
        })",
                                 "kernel: k\nblock: [256]\ngrid: [4]\n"
                                 "arguments: [{name: y, type: float, size: 1024, expect: 2}]\n");
    const Json kernel = machine.answer("profile")["kernels"][0];
    CHECK(kernel["evidence"] == "estimate");
    CHECK(kernel["flops"] == 1024 * 2 * 100000);
    CHECK(kernel["counts"]["bytes_written"] == 1024 * sizeof(float));
    CHECK(kernel["verdict"] == "compute");
}
