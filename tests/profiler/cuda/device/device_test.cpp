// What only a real GPU can show.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

Json tune_with(const Sandbox& sandbox, const std::string& job, std::map<std::string, std::string> environment) {
    Command command = sandbox.command({"tune", job, "--trials", "1", "--json"});
    command.environment.merge(environment);
    const Finished finished = run_command(command);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return Json::parse(finished.out);
}

} // namespace

TEST_CASE("the GPU is the default device, and CUPTI times it") {
    const Json listed = Sandbox().json({"devices"});
    CHECK(listed["default"] == "cuda:0");
    CHECK(listed["devices"][0]["works"] == true);
    CHECK(listed["devices"][0]["timer"] == "cupti");
}

TEST_CASE("the timers agree with the GPU's own clock") {
    const Sandbox sandbox;
    sandbox.write("k.cu", R"(
        __device__ unsigned long long now() { unsigned long long ns; asm volatile("mov.u64 %0, %globaltimer;" : "=l"(ns)); return ns; }
        __global__ void k(int* y) { for (const auto start = now(); now() - start < 500000;) {} *y = 1; })");
    sandbox.write(
        "job.yaml",
        "source: k.cu\nkernel: k\nblock: [1]\ngrid: [1]\narguments: [{name: y, type: int32, size: 1, expect: 1}]\n");
    for (const std::string timer : {"cupti", "cupti-concurrent", "events"}) {
        const Json tuned = tune_with(sandbox, "job.yaml", {{"GPUTUNE_TIMER", timer}});
        CHECK(tuned["device"]["timer"] == timer);
        CHECK(tuned["best"]["time_ms"].get<double>() == doctest::Approx(0.5).epsilon(0.04).scale(0));
    }
}

TEST_CASE("the cache is cold unless asked otherwise") {
    const Sandbox sandbox;
    // Each load waits for the last, so the time is the memory's latency.
    sandbox.write("k.cu", "__global__ void k(const int* next, int* y) { int at = 0; for (int n = 0; n < 1000; ++n) at "
                          "= next[at]; *y = at; }");
    sandbox.write("job.yaml", "source: k.cu\nkernel: k\nblock: [1]\ngrid: [1]\narguments:\n"
                              "  - {name: next, type: int32, size: 1001 * 256, fill: i + 256}\n  - {name: y, type: "
                              "int32, size: 1, expect: 256000}\n");
    const double cold = tune_with(sandbox, "job.yaml", {})["best"]["time_ms"];
    const double warm = tune_with(sandbox, "job.yaml", {{"GPUTUNE_WARM_CACHE", "1"}})["best"]["time_ms"];
    CHECK(cold > 1.3 * warm);
}

TEST_CASE("CUB and grid-wide synchronisation run") {
    const Sandbox sandbox;
    sandbox.write("k.cu", R"(
        #include <cooperative_groups.h>
        #include <cub/block/block_reduce.cuh>
        __global__ void k(int* parts, int* y) {
            const int sum = cub::BlockReduce<int, BLOCK_THREADS>().Sum(1);
            if (threadIdx.x == 0) parts[blockIdx.x] = sum;
            cooperative_groups::this_grid().sync();
            y[blockIdx.x] = parts[gridDim.x - 1 - blockIdx.x];
        })");
    sandbox.write(
        "job.yaml",
        "source: k.cu\nkernel: k\nparameters: {BLOCK_THREADS: [64]}\nblock: [BLOCK_THREADS]\ngrid: [8]\narguments:\n"
        "  - {name: parts, type: int32, size: 8, expect: 64}\n  - {name: y, type: int32, size: 8, expect: 64}\n");
    CHECK(tune_with(sandbox, "job.yaml", {})["trials"][0]["status"] == "ok");
}

TEST_CASE("a driver that shows no GPU is an error, and never a move to the CPU") {
    const Sandbox sandbox;
    Command command = sandbox.command({"tune", example_job("saxpy.yaml")});
    command.environment["CUDA_VISIBLE_DEVICES"] = "-1";
    const Finished finished = run_command(command);
    CHECK(finished.status == 3);
    CHECK_CONTAINS(finished.err, "CUDA_VISIBLE_DEVICES");
}
