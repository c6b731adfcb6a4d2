#include "tests/profiler/cpu/harness.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

using namespace gputune;

TEST_CASE("what cannot run right is refused by name") {
    const auto in_kernel = [](const std::string& body, const std::string& before = "") {
        return refusal_of(before + "\n__global__ void k(float* p) { " + body + " }");
    };
    CHECK_CONTAINS(in_kernel(R"(asm("ex2.approx.f32 %0, %0;" : "+f"(*p));)"), "inline PTX: `ex2.approx.f32");
    CHECK_CONTAINS(in_kernel("*p = tex2D<float>(cudaTextureObject_t(), 0, 0);"), "textures (tex2D)");
    CHECK_CONTAINS(in_kernel("cooperative_groups::this_grid().sync();", "#include <cooperative_groups.h>"),
                   "grid-wide synchronisation");
    CHECK_CONTAINS(in_kernel("fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 0);",
                             "#include <mma.h>\nusing namespace nvcuda::wmma;"),
                   "tensor cores");
    CHECK_CONTAINS(in_kernel("*p = elsewhere(*p);", "__device__ float elsewhere(float);"),
                   "elsewhere(float), which is declared but not defined");
    CHECK_CONTAINS(
        in_kernel("*p = f(*p);", "__device__ int f(int n) { return n < 2 ? threadIdx.x : f(n - 1) * f(n - 2); }"),
        "f(int), which is recursive");
    CHECK_CONTAINS(in_kernel("__shared__ float s[20000]; s[threadIdx.x] = 1; *p = s[int(*p)];"),
                   "too much shared data: 80000");
    CHECK_CONTAINS(in_kernel("curandState s;", "#include <curand_kernel.h>"), "the CPU device has no curand_kernel.h");
    CHECK_CONTAINS(in_kernel("child<<<1, 1>>>();", "__global__ void child() {}"), "__global__ function");
}

TEST_CASE("what a kernel never reaches is no reason to refuse it") {
    CHECK(refusal_of(R"(
        #include <cublas_v2.h>
        #include <thrust/device_vector.h>
        __global__ void other(float* p) { asm("trap;"); }
        __global__ void k(float* p) { asm volatile("" ::: "memory"); *p = 1; }
        void baseline(cublasHandle_t handle) { thrust::device_vector<float> v(4); cublasSgemm(handle); })") == "");
}

TEST_CASE("the standard library's headers agree with the device's functions") {
    const TestKernel kernel(R"(
        #include <algorithm>
        #include <array>
        #include <assert.h>
        #include <cfloat>
        #include <climits>
        #include <cmath>
        #include <cstdint>
        #include <cstdio>
        #include <cstdlib>
        #include <cstring>
        #include <cuda_bf16.h>
        #include <limits>
        #include <math.h>
        #include <numeric>
        #include <string>
        using namespace std;
        __global__ void k(double* p) {
            const std::array<float, 2> pair = {float(p[0]), std::numeric_limits<float>::lowest()};
            p[0] = std::max(pair[0], pair[1]) + sqrt(16) + pow(pair[0], 2) + std::abs(-2.5f) + max(1, 2) + isinf(INFINITY) +
                   std::fmax(1.f, 0.5) + (FLT_MAX > INT_MAX) + std::floor(1.5) + float(half(0.5f) + half(1));
        })",
                            {1, 1, 1});
    const DeviceArray<double> value(std::vector{3.0});
    kernel.run(1, value);
    CHECK(value[0] == 3 + 4 + 9 + 2.5 + 2 + 1 + 1 + 1 + 1 + 1.5);
}

TEST_CASE("errors name the user's file and line") {
    CHECK_CONTAINS(refusal_of("\n__global__ void k() { oops; }"),
                   "test.cu:2:23: error: use of undeclared identifier 'oops'");
    CompileRequest request = request_for("\n\n#define TILE 8\n__global__ void k() {}");
    request.parameters = {{"TILE", "16"}};
    const CompileResult result = compile_for_cpu(request);
    CHECK_FALSE(result.binary);
    CHECK_CONTAINS(result.log, "test.cu:3:");
}

TEST_CASE("macros with everyday names do not disturb the device's headers") {
    CompileRequest request =
        request_for("#include <cooperative_groups.h>\n#include <cub/cub.cuh>\n#include <cuda_bf16.h>\n"
                    "__global__ void k(int* p) { *p = T + N; }");
    for (const char* name : {"T", "N", "A", "B", "R", "a", "b", "value", "lane", "width", "Size", "block"}) {
        request.parameters.push_back({name, "1"});
    }
    const CompileResult result = compile_for_cpu(request);
    CHECK_MESSAGE(result.binary.has_value(), result.log);
}

TEST_CASE("the same program gives the same bytes") {
    const auto hash = [](const std::string& comment, const std::string& used, const std::string& unused) {
        CompileRequest request = request_for("__global__ void k(int* p) { assert(p); *p = USED; } //" + comment);
        request.parameters = {{"USED", used}, {"UNUSED", unused}};
        return TestKernel(request).binary.hash;
    };
    CHECK(hash("", "1", "1") == hash("edited", "1", "2"));
    CHECK(hash("", "1", "1") != hash("", "2", "1"));
}

TEST_CASE("resources come from the code") {
    const TestKernel kernel(R"(
        __global__ void __launch_bounds__(128) k(int* p) {
            __shared__ int s[100];
            int local[50];
            for (int i = 0; i < p[0]; ++i) local[i] = s[i] = p[i];
            __syncthreads();
            p[0] = local[p[1]] + s[p[2]];
        })",
                            {64, 1, 1});
    const Resources& resources = kernel.binary.kernels[0].resources;
    CHECK(resources.static_shared == 400);
    CHECK(resources.local_bytes == 200);
    CHECK(resources.max_threads == 128);
    CHECK(resources.barriers == 1);
}
