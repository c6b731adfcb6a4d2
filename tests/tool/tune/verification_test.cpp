#include "tests/tool/tune/tuning_support.hpp"

using namespace gputune;

namespace {

constexpr const char* faulty_copy = R"(
__global__ void copy(const float* x, float* y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float value = i == 77 ? -5.0f : x[i];
    if (FAULT == 1 && i >= n / 2) return;
    if (FAULT == 2 && i == 77) value = __int_as_float(0x7fc00000);
    if (FAULT == 3 && i == 77) value = __int_as_float(0x7f800000);
    if (FAULT == 4 && i == 77) value = 5.0f;
    if (FAULT == 5 && i == 3) const_cast<float*>(x)[3] = 9.0f;
    if (FAULT == 6 && i == 0) y[n] = 1.0f;
    if (FAULT == 7 && i == 0) y[-1] = 1.0f;
    y[i] = value;
})";

std::string faulty_copy_job(const std::string& values, const std::string& truth) {
    return "kernel: copy\nparameters: {FAULT: " + values +
           "}\nblock: [256]\ngrid: [ceil(1000 / 256)]\narguments:\n"
           "  - {name: x, type: float, size: 1000, fill: random}\n"
           "  - {name: y, type: float, size: 1000" +
           truth +
           "}\n"
           "  - {name: n, type: int32, value: 1000}\n";
}

} // namespace

TEST_CASE("each way of being wrong is caught and explained, whatever the truth is") {
    for (const std::string truth : {"", ", expect: '-5 if i == 77 else x[i]'"}) {
        const Project project(faulty_copy, faulty_copy_job("[0, 1, 2, 3, 4, 5, 6, 7]", truth));
        const Json tuned = project.tune();
        auto ended = outcomes(tuned, "FAULT");
        CHECK(ended[0] == "ok");
        CHECK_CONTAINS(ended[1], "wrong: y[500] was not written");
        CHECK_CONTAINS(ended[2], "wrong: y[77] is nan");
        CHECK_CONTAINS(ended[3], "wrong: y[77] is inf");
        CHECK_CONTAINS(ended[4], "wrong: y[77] is 5, but");
        CHECK_CONTAINS(ended[5], "wrong: x[3] is 9");
        CHECK_CONTAINS(ended[6], "end of");
        CHECK_CONTAINS(ended[7], "start of");
        CHECK(tuned["best"]["config"]["FAULT"] == 0);
        CHECK((tuned["notes"].dump().find("disagree with the default") != std::string::npos) == truth.empty());
    }
}

TEST_CASE("a half writer is rejected when it runs first too") {
    const Project project(faulty_copy, faulty_copy_job("[1, 0]", ", expect: '-5 if i == 77 else x[i]'"));
    auto ended = outcomes(project.tune(), "FAULT");
    CHECK_CONTAINS(ended[1], "wrong: y[500] was not written");
    CHECK(ended[0] == "ok");
}

TEST_CASE("a grid that was rounded down leaves a tail, and a grid of nothing is invalid") {
    const Project project(
        "__global__ void k(int* y) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < 1000) y[i] = -1; }",
        "kernel: k\nparameters: {B: [200, 256, 1024]}\nblock: [B]\ngrid: [1000 // B]\n"
        "arguments: [{name: y, type: int32, size: 1000, expect: -1}]\n");
    // -1 has the bits of the first poison, so only the second can show that it was never written.
    auto ended = outcomes(project.tune(), "B");
    CHECK(ended[200] == "ok");
    CHECK_CONTAINS(ended[256], "wrong: y[768] was not written");
    CHECK_CONTAINS(ended[1024], "limits: the grid is 0 along x");
}

TEST_CASE("a candidate must leave alone what the default leaves alone") {
    const Project project("__global__ void k(float* y) { if (threadIdx.x >= FROM) y[threadIdx.x] = 1; }",
                          "kernel: k\nparameters: {FROM: [1, 0, 2]}\nblock: [32]\ngrid: [1]\narguments: [{name: y, "
                          "type: float, size: 32}]\n");
    auto ended = outcomes(project.tune(), "FROM");
    CHECK(ended[1] == "ok");
    CHECK_CONTAINS(ended[0], "y[0] was set to 1, but the default configuration does not write it");
    CHECK_CONTAINS(ended[2], "y[1] was not written");
}

TEST_CASE("every launch sees the original input") {
    const Project project(R"(
        __global__ void k(int* x, int* total) {
            if (x[threadIdx.x] != 3 || (threadIdx.x == 0 && *total >= 32)) __trap();
            x[threadIdx.x] *= 2 + 0 * V;
            __syncthreads();
            atomicAdd(total, 1);
        })",
                          "kernel: k\nparameters: {V: [1]}\nblock: [32]\ngrid: [1]\narguments:\n"
                          "  - {name: x, type: int32, size: 32, fill: 3, expect: 6}\n  - {name: total, type: int32, "
                          "size: 1, fill: 0, expect: 32}\n");
    const Json tuned = project.tune();
    CHECK(outcomes(tuned, "V")[1] == "ok");
    CHECK(tuned["trials"][0]["launches"] > 1);
}

TEST_CASE("a reordered sum passes, a dropped term fails, and so do zeros where small values belong") {
    const Project project(
        R"(
        __global__ void k(const float* x, float* sums, float* shares) {
            const float* row = x + threadIdx.x * 4096;
            float sum = 0;
            for (int j = WAY == 2 ? 1 : 0; j < 4096; ++j) sum += row[WAY == 1 ? 4095 - j : j];
            sums[threadIdx.x] = sum;
            for (int j = threadIdx.x; j < 50000; j += 64) shares[j] = WAY == 3 ? 0.0f : 1.0f / 50000;
        })",
        "kernel: k\nparameters: {WAY: [0, 1, 2, 3]}\nblock: [64]\ngrid: [1]\narguments:\n"
        "  - {name: x, type: float, size: 64 * 4096, fill: random}\n  - {name: sums, type: float, size: 64}\n"
        "  - {name: shares, type: float, size: 50000}\n");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK_CONTAINS(ended[2], "wrong: sums[");
    CHECK_CONTAINS(ended[3], "wrong: shares[0] is 0");
}

TEST_CASE("sentinels do not excuse errors in the other values, however many or few they are") {
    for (const std::string masked :
         {"i == 9 ? 3e38f", "i % 2 ? -1e9f", "i % 8 != 1 ? x[i] - 1e4f", "i > 1000 ? -65504.0f"}) {
        const Project project(
            "__global__ void k(const float* x, float* y) { const int i = blockIdx.x * 256 + threadIdx.x;\n"
            "y[i] = " +
                masked + " : x[i] * (WAY == 2 ? 1.01f : 1.0f) + (WAY == 1 ? 1e-6f : 0.0f); }",
            "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [256]\ngrid: [64]\narguments:\n"
            "  - {name: x, type: float, size: 16384, fill: random}\n  - {name: y, type: float, size: 16384}\n");
        auto ended = outcomes(project.tune(), "WAY");
        CHECK_MESSAGE(ended[1] == "ok", masked);
        CHECK_MESSAGE(ended[2].starts_with("wrong: y["), masked);
    }
}

TEST_CASE("a grid that was rounded down cannot be its own truth") {
    const std::string source =
        "__global__ void k(float* y) { int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < 1000) y[i] = i; }";
    const std::string job = "kernel: k\nparameters: {B: [256, 8]}\nblock: [B]\ngrid: [1000 // B]\narguments: [{name: "
                            "y, type: float, size: 1000}]\n";
    CHECK(Project(source, job).tune()["best"]["config"]["B"] == 8);
    CHECK_CONTAINS(Project(source, job + "default: {B: 256}\n").refusal(1), "y[768] to y[999] are not written");
}

TEST_CASE("a __device__ variable is reset before each launch, whether or not the job fills it") {
    const std::string source = "namespace { __device__ int cursor = 3; }\n__global__ void k(int* y) {\n"
                               "const int i = atomicAdd(&cursor, V) - 3; if (i >= 32) __trap(); y[i] = 7; }";
    const std::string job = "kernel: k\nparameters: {V: [1]}\nblock: [32]\ngrid: [1]\narguments: [{name: y, type: "
                            "int32, size: 32, expect: 7}]\n";
    const Json tuned = Project(source, job).tune();
    CHECK(outcomes(tuned, "V")[1] == "ok");
    CHECK(tuned["verification"][1]["name"] == "cursor");
    const Project listed(source, job + "symbols: [{name: cursor, type: int32, fill: [3]}]\n");
    CHECK(outcomes(listed.tune(), "V")[1] == "ok");
}

TEST_CASE("partial sums may have any layout") {
    const Project project(R"(
        __global__ void k(const float* x, float* partial) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (B != 128 || i != 5) atomicAdd(partial + blockIdx.x, x[i]);
        })",
                          "kernel: k\nparameters: {B: [32, 64, 128]}\nblock: [B]\ngrid: [1024 // B]\narguments:\n"
                          "  - {name: x, type: float, size: 1024, fill: '(i % 7) - 3.1'}\n"
                          "  - {name: partial, type: float, size: 1024 // B, fill: 0, verify: {as: sum}}\n");
    auto ended = outcomes(project.tune(), "B");
    CHECK(ended[64] == "ok");
    CHECK_CONTAINS(ended[128], "wrong: partial adds up to");
}

TEST_CASE("half and bfloat16 are held to a wider truth by their own tolerance") {
    const Project project(R"(
        #include <cuda_fp16.h>
        #include <cuda_bf16.h>
        __global__ void k(const float* x, __half* h, __nv_bfloat16* b) {
            const int i = threadIdx.x;
            h[i] = __float2half(x[i] * (WAY == 1 ? 1.05f : 1.0f) * (WAY == 2 ? 70000 : 1));
            b[i] = __float2bfloat16(x[i] * 70000);
        })",
                          "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [64]\ngrid: [1]\narguments:\n"
                          "  - {name: x, type: float, size: 64, fill: '1 + i / 67'}\n"
                          "  - {name: h, type: half, size: 64, expect: 'x[i] * (70000 if WAY == 2 else 1)'}\n"
                          "  - {name: b, type: bfloat16, size: 64, expect: 'x[i] * 70000'}\n");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK(ended[0] == "ok");
    CHECK_CONTAINS(ended[1], "wrong: h[0]");
    CHECK_CONTAINS(ended[2], "wrong: h[0] is inf");
}

TEST_CASE("a default that fails, and is the only reference, ends the run, with the cure") {
    const std::string job = "kernel: k\nparameters: {V: [0, 1]}\ndefault: {V: 0}\nblock: [32]\ngrid: [1]\n"
                            "arguments: [{name: y, type: float, size: 32}]\n";
    CHECK_CONTAINS(Project("__global__ void k(float* y) { y[threadIdx.x] += V + 1; }", job).refusal(1),
                   "Give a `fill`");
    CHECK_CONTAINS(Project("__global__ void k(float* y) { if (V) y[threadIdx.x] = 1; }", job).refusal(1),
                   "sets no element of y");
    const std::string filled = job.substr(0, job.rfind('}')) + ", fill: 1}]\n";
    CHECK_CONTAINS(Project("__global__ void k(float* y) { y[threadIdx.x] += V; }", filled).refusal(1),
                   "changes no buffer");
}
