// Results that are in a variable, or in no fixed order.

#include "tests/tool/tune/tuning_support.hpp"

using namespace gputune;

namespace {

constexpr const char* counting = R"(
__device__ float total;
__global__ void k(const float* x, float* y) {
    y[threadIdx.x] = x[threadIdx.x];
    if (WAY != 2 && (WAY != 1 || threadIdx.x != 9)) atomicAdd(&total, x[threadIdx.x]);
})";

std::string counting_job(const std::string& more = "") {
    return "kernel: k\nparameters: {WAY: [0, 1, 2]}\ndefault: {WAY: 0}\nblock: [64]\ngrid: [1]\narguments:\n"
           "  - {name: x, type: float, size: 64, fill: {random: [1, 2]}}\n"
           "  - {name: y, type: float, size: 64, expect: 'x[i]'}\n" +
           more;
}

} // namespace

TEST_CASE("a result in a __device__ variable is verified, unless the job calls it scratch space") {
    const Json tuned = Project(counting, counting_job()).tune();
    auto ended = outcomes(tuned, "WAY");
    CHECK(ended[0] == "ok");
    CHECK_CONTAINS(ended[1], "wrong: total[0] is");
    CHECK_CONTAINS(ended[1], "verify: false");
    CHECK_CONTAINS(ended[2], "total");
    CHECK(tuned["truth"] == "`expect` for y, and the default configuration for the rest");

    ended = outcomes(Project(counting, counting_job("symbols: [{name: total, verify: false}]\n")).tune(), "WAY");
    CHECK((ended[1] == "ok" && ended[2] == "ok"));
}

TEST_CASE("a variable may have an `expect`, which holds for the default too") {
    const std::string job = counting_job("symbols: [{name: total, type: float, fill: [0], expect: sum(x)}]\n");
    CHECK(outcomes(Project(counting, job).tune(), "WAY")[0] == "ok");
    const std::string other = counting_job("symbols: [{name: total, type: float, fill: [0], expect: sum(x) + 1}]\n");
    CHECK_CONTAINS(outcomes(Project(counting, other).tune({}, 1), "WAY")[0], "but `expect` gives");
}

TEST_CASE("a variable of a vector type is compared as floats") {
    const Project project("__device__ float2 sums[2];\n"
                          "__global__ void k(const float* x) { for (int j = 0; j < 999; ++j) "
                          "sums[1].y += WAY == 2 && j == 7 ? 0 : x[WAY == 1 ? 998 - j : j]; }",
                          "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [1]\ngrid: [1]\n"
                          "arguments: [{name: x, type: float, size: 999, fill: {random: [1, 2]}}]\n");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK_CONTAINS(ended[2], "wrong: sums[3] is");
}

TEST_CASE("a sorted check takes any order, and no other values") {
    const Project project(R"(
        __global__ void k(const float* x, int* list, int* count) {
            for (int j = 0; j < 1000; ++j) {
                const int i = WAY == 0 ? j : 999 - j;
                if (x[i] > 0 && (WAY != 3 || i != 4)) list[(*count)++] = i + (WAY == 2) * ((i == 2) - (i == 6));
            }
        })",
                          "kernel: k\nparameters: {WAY: [0, 1, 2, 3]}\nblock: [1]\ngrid: [1]\narguments:\n"
                          "  - {name: x, type: float, size: 1000, fill: '1 - i % 2'}\n"
                          "  - {name: list, type: int32, size: 1000, verify: {as: sorted}}\n"
                          "  - {name: count, type: int32, size: 1, fill: 0, verify: false}\n");
    const Json tuned = project.tune();
    auto ended = outcomes(tuned, "WAY");
    CHECK(ended[1] == "ok");
    CHECK_CONTAINS(ended[2], "wrong: sorted(list)[1] is 3");
    CHECK_CONTAINS(ended[3], "wrong: sorted(list)[0] was not written");
    CHECK(tuned["verification"][1]["check"] == "sorted");
    CHECK(tuned["verification"][1]["written"] == 500);
}
