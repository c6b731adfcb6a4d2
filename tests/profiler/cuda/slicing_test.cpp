#include "profiler/client/slicing.hpp"
#include "profiler/job/resolve/resolver.hpp"
#include "tests/support/sandbox.hpp"

#include "profiler/job/read/load_job.hpp"
#include <doctest/doctest.h>

using namespace gputune;

TEST_CASE(
    "a sliced build assembles however the kernel reads its place, and is refused for blocks that belong together") {
    const Sandbox sandbox;
    const std::unique_ptr<Executor> executor = open_compile_only_executor("sm_90");
    const auto refusal = [&](const std::string& source) -> std::string {
        sandbox.write("k.cu", source);
        const std::string job = sandbox.write(
            "job.yaml", "{source: k.cu, kernel: k, grid: 4, block: 32, arguments: [{name: y, type: int32, size: 4}]}");
        Variant variant = Resolver(bind_job(load_job(job), executor->info()).front()).resolve({});
        REQUIRE_FALSE(compile_variant(*executor, variant));
        const Hash whole = variant.programs.front().binary->hash;
        if (const std::optional<Fault> fault = make_sliced(*executor, variant)) {
            return fault->reason;
        }
        return variant.programs.front().binary->hash == whole ? "the code did not change" : "";
    };
    CHECK(refusal("__global__ void k(int* y) { y[blockIdx.x] = gridDim.x + blockIdx.y * gridDim.z; }").empty());
    CHECK(refusal(R"(__global__ void k(int* y) { long b; asm("cvt.u64.u32 %0, %%ctaid.x;" : "=l"(b)); y[b] = 1; })")
              .empty());
    CHECK(refusal("__device__ __noinline__ int at() { return blockIdx.x; }\n__global__ void other() {}\n"
                  "__global__ void __launch_bounds__(32) k(int* y) { y[at()] = 1; }")
              .empty());
    CHECK_CONTAINS(
        refusal(
            "#include <cooperative_groups.h>\n__global__ void k(int* y) { cooperative_groups::this_grid().sync(); }"),
        "synchronises across the grid");
    CHECK_CONTAINS(refusal("__global__ void __cluster_dims__(2) k(int* y) { y[blockIdx.x] = 1; }"), "uses clusters");
}
