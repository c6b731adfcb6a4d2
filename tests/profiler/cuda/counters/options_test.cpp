// Options as a build's nvcc line has them, and the builds that are made from rewritten PTX.

#include "profiler/client/executor.hpp"
#include "profiler/cuda/translation.hpp"
#include "tests/support/sandbox.hpp"

#include <cuda.h>
#include <doctest/doctest.h>

using namespace gputune;

namespace {

using Words = std::vector<std::string>;

CompileResult compile_k(const std::string& source, CompileRequest request, const char* architecture = "sm_90") {
    request.sources = {.files = {{"k.cu", source}}, .hash = hash_bytes(source)};
    request.kernels = {{"k"}};
    return open_compile_only_executor(architecture)->compile(request, {});
}

Resources resources_of_k(const std::string& source, const CompileRequest& request, const char* architecture = "sm_90") {
    const CompileResult result = compile_k(source, request, architecture);
    REQUIRE_MESSAGE(result.binary, result.log);
    return result.binary->kernels.front().resources;
}

const std::string calling_source = R"(
    __device__ __noinline__ float pick(float* y, int n) {
        float a[20];
        for (int i = 0; i < 20; ++i) a[i] = y[i];
        return a[n % 20] + blockIdx.x;
    }
    __global__ void __launch_bounds__(128) k(float* y, int n) {
        __shared__ float s[128];
        s[threadIdx.x] = y[blockIdx.x];
        __syncthreads();
        y[0] = s[n] + pick(y, n);
    })";

} // namespace

TEST_CASE("a target is the device's own however it is spelt, unless it is a variant of that") {
    const std::pair<Words, const char*> cases[] = {
        {{"-arch=sm_80"}, "sm_90"},
        {{"-arch", "sm_80"}, "sm_90"},
        {{"-arch=native"}, "sm_90"},
        {{"-arch sm_90a"}, "sm_90a"},
        {{"--gpu-architecture=compute_90a", "--gpu-code=sm_90a"}, "sm_90a"},
        {{"-gencode=arch=compute_100a,code=sm_100a"}, "sm_90"},
        {{"-gencode", "arch=compute_80,code=sm_80", "--generate-code", "arch=compute_90a,code=sm_90a"}, "sm_90a"}};
    for (auto [options, target] : cases) {
        CAPTURE(options.front());
        options.emplace_back("-O3");
        CHECK(take_target(options, "sm_90") == target);
        CHECK((options == Words{"-O3"}));
    }
}

TEST_CASE("a whole build and a sliced one keep the job's limit on registers") {
    const std::string hungry = R"(__global__ void k(float* y) {
        float a[48];
        for (int i = 0; i < 48; ++i) a[i] = y[i * threadIdx.x];
        for (int t = 0; t < y[0]; ++t) for (int i = 0; i < 48; ++i) a[i] += a[(i + 1) % 48] * t;
        for (int i = 0; i < 48; ++i) y[i * blockIdx.x] = a[i];
    })";
    CHECK(resources_of_k(hungry, {.instrumentation = Instrumentation::sliced}).registers > 32);
    for (const Words& options :
         {Words{"--maxrregcount=32"}, Words{"-Xptxas", "--maxrregcount=32"}, Words{"-Xptxas=-O2,--maxrregcount=32"}}) {
        CHECK(resources_of_k(hungry, {.options = options}).registers <= 32);
        CHECK(resources_of_k(hungry, {.options = options, .instrumentation = Instrumentation::sliced}).registers <= 32);
    }
}

TEST_CASE("either compiler makes a sliced build, whose resources include its functions'") {
    for (const auto& [compiler, architecture] :
         {std::pair(CompilerChoice::nvrtc, "sm_75"), std::pair(CompilerChoice::nvrtc, "sm_90"),
          std::pair(CompilerChoice::nvrtc, "sm_120"), std::pair(CompilerChoice::nvcc, "sm_90")}) {
        CAPTURE(std::string(architecture));
        const Resources resources = resources_of_k(
            calling_source, {.compiler = compiler, .instrumentation = Instrumentation::sliced}, architecture);
        // Earlier linkers keep their report out of their log.
        CHECK((resources.local_bytes >= 80 || CUDA_VERSION < 13000));
        CHECK(resources.static_shared >= 512);
        CHECK(resources.static_shared < 1024);
        CHECK(resources.barriers == 1);
        CHECK(resources.max_threads == 128);
    }
}

TEST_CASE("another kernel's clusters do not keep this one from being sliced") {
    const std::string source = "__global__ void __cluster_dims__(2) k2(int* y) { y[blockIdx.x] = 1; }\n"
                               "__global__ void k(int* y) { y[blockIdx.x] = 1; }";
    CHECK(resources_of_k(source, {.instrumentation = Instrumentation::sliced}).registers > 0);
}

TEST_CASE("a counting build follows shared addresses in registers that inline assembly declares") {
    const std::string source = R"(__global__ void k(float* y, long at) {
        asm("{ .reg .b64 c,d,v<2>; mov.b64 d, %1; mov.b64 v1, d; ld.shared.f32 %0, [d]; ld.shared.f32 %0, [v1]; }"
            : "=f"(*y) : "l"(at));
    })";
    CHECK(resources_of_k(source, {.instrumentation = Instrumentation::counting}).registers > 0);
}

TEST_CASE("nvcc takes -G") {
    CHECK(resources_of_k(calling_source, {.options = {"-G"}, .compiler = CompilerChoice::nvcc}).registers > 0);
}

TEST_CASE("what leaves nothing to run or to fill is refused with the reason") {
    CHECK_CONTAINS(compile_k(calling_source, {.options = {"-dlto"}, .compiler = CompilerChoice::nvrtc}).log, "-dlto");
    CHECK_CONTAINS(compile_k(calling_source, {.symbols = {"k"}}).log, "is not a __constant__ or __device__ variable");
}
