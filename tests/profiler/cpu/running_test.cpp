#include "profiler/cpu/runtime/kernel_services.hpp"
#include "tests/profiler/cpu/harness.hpp"

#include <doctest/doctest.h>

#include <numeric>

using namespace gputune;

TEST_CASE("a range of blocks sees the whole grid") {
    const TestKernel kernel(R"(__global__ void k(int* out) {
        out[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] += gridDim.z; })",
                            {1, 1, 1});
    const DeviceArray<int> out(5 * 4 * 3);
    KernelCall call = kernel.call({5, 4, 3}, out);
    call.range = BlockRange{.first = {1, 2, 1}, .count = {3, 2, 1}};
    kernel.run(call);
    for (int index = 0; index < 60; ++index) {
        CHECK(out[index] == (index / 20 == 1 && index / 5 % 4 >= 2 && index % 5 >= 1 && index % 5 <= 3 ? 3 : 0));
    }
}

TEST_CASE("counts are of active threads and global memory") {
    CompileRequest request = request_for(R"(
        #include <cuda_fp16.h>
        __constant__ float scale;
        __global__ void k(const float* x, double* sum, half* h, int n) {
            __shared__ float staged[64];
            const int i = blockIdx.x * 64 + threadIdx.x;
            staged[threadIdx.x] = i < n ? x[i] : 0;
            __syncthreads();
            if (i >= n) return;
            float value = staged[63 - threadIdx.x];
            for (int step = 0; step < i % 4; ++step) value = fmaf(value, scale, rsqrtf(value));
            atomicAdd(sum, -fabsf(expf(value)));
            h[i] = h[i] * h[i];
        })",
                                         {64, 1, 1});
    request.instrumentation = Instrumentation::counting;
    const TestKernel kernel(request);
    kernel.run(4, DeviceArray<float>(200), DeviceArray<double>(1), DeviceArray<short>(200), 200);
    const WorkCount counts = kernel.module->take_counts();
    CHECK(counts.float_flops == 50 * (0 + 1 + 2 + 3) * 3 + 200);
    CHECK(counts.double_flops == 200);
    CHECK(counts.half_flops == 200);
    CHECK(counts.bytes_read == 200 * (4 + 8 + 2));
    CHECK(counts.bytes_written == 200 * (8 + 2));
    CHECK(kernel.module->take_counts().bytes_read == 0);
}

TEST_CASE("a stream keeps its order, and two streams run at once") {
    const TestKernel kernel(R"(__global__ void k(volatile int* flags, int raise, int await) {
        flags[raise] = 1; while (!flags[await]) {} })",
                            {1, 1, 1});
    const DeviceArray<int> flags(2);
    const std::array<int, 2> raised{1, 1};
    cpu_device().copy(reinterpret_cast<std::byte*>(flags.data()), reinterpret_cast<const std::byte*>(raised.data()),
                      sizeof raised, 0);
    kernel.module->launch(kernel.call({1, 1, 1}, flags, 0, 1));
    kernel.module->launch(kernel.call({1, 1, 1}, flags, 0, 1));
    const std::vector<Span> spans = cpu_device().finish();
    REQUIRE(spans.size() == 2);
    CHECK(spans[0].end_ms <= spans[1].start_ms);

    if (cpu_device().info().sms > 1) {
        flags[0] = flags[1] = 0;
        for (const int stream : {0, 1}) {
            KernelCall call = kernel.call({1, 1, 1}, flags, stream, 1 - stream);
            call.stream = stream;
            kernel.module->launch(call);
        }
        const std::vector<Span> both = cpu_device().finish();
        CHECK(std::max(both[0].start_ms, both[1].start_ms) <= std::min(both[0].end_ms, both[1].end_ms));
    }
}

TEST_CASE("a warp that waits for a later one lets it run, and a barrier still waits for both") {
    const TestKernel kernel(R"(__global__ void k(int* out) {
        __shared__ volatile int ready, answer;
        if (threadIdx.x == 0) ready = answer = 0;
        __syncthreads();
        if (threadIdx.x == 32) { while (!ready) {} answer = 42; }
        if (threadIdx.x == 95) ready = 1;
        __syncthreads();
        out[threadIdx.x] = answer; })",
                            {96, 1, 1});
    const DeviceArray<int> out(96);
    kernel.run(1, out);
    CHECK(out.values() == std::vector(96, 42));
}

TEST_CASE("additions that wait are all made, and wait only where the kernel cannot tell") {
    const TestKernel scatter(R"(__global__ void k(unsigned* wide, double* narrow) {
        const unsigned i = blockIdx.x * 100 + threadIdx.x;
        atomicAdd(&wide[i * 7919 % 20000], i / 20000 + 1);
        atomicAdd(&narrow[i % 3], 0.5); })",
                             {100, 1, 1});
    const DeviceArray<unsigned> wide(20000);
    const DeviceArray<double> narrow(3);
    scatter.run(600, wide, narrow);
    CHECK(wide.values() == std::vector(20000, 1U + 2 + 3));
    CHECK(narrow.values() == std::vector(3, 10000.0));

    const TestKernel looks(R"(__global__ void k(int* added, int* read) {
        atomicAdd(added, 1); __syncthreads(); read[1] = read[0]; })",
                           {64, 1, 1});
    const DeviceArray<int> both(2);
    looks.run(1, both, both);
    CHECK(both[1] == 64);
}

TEST_CASE("records move whole, also where only some threads move theirs") {
    const TestKernel kernel(R"(__global__ void k(const uchar4* pixels, float3* out, int n) {
        const int i = blockIdx.x * 64 + threadIdx.x;
        if (i >= n || i % 5 == 2) return;
        const uchar4 p = pixels[i];
        out[i] = make_float3(p.w, p.x + p.y, p.z); })",
                            {64, 1, 1});
    std::vector<unsigned char> pixels(4 * 61);
    std::iota(pixels.begin(), pixels.end(), 0);
    const DeviceArray<float> out(std::vector(3 * 61, -1.0F));
    kernel.run(1, DeviceArray(pixels), out, 61);
    for (int i = 0; i < 61; ++i) {
        const auto expected = i % 5 == 2 ? std::vector{-1, -1, -1} : std::vector{4 * i + 3, 8 * i + 1, 4 * i + 2};
        CHECK(std::vector<int>(&out[3 * i], &out[3 * i] + 3) == expected);
    }
}

TEST_CASE("a missing barrier between warps shows in the results") {
    for (const std::string neighbour : {"63", "1"}) {
        const auto errors = [&](const std::string& barrier) {
            const DeviceArray<int> wrong(1);
            const std::string source =
                "__global__ void k(int* wrong) { __shared__ int s[64]; s[threadIdx.x] = blockIdx.x;" + barrier +
                "atomicAdd(wrong, s[threadIdx.x % 63 == 0 ? threadIdx.x : (threadIdx.x + " + neighbour +
                ") % 64] != blockIdx.x); }";
            TestKernel(source, {64, 1, 1}).run(4, wrong);
            return wrong[0];
        };
        CHECK(errors("") > 0);
        CHECK(errors("__syncthreads();") == 0);
    }
}

TEST_CASE("the variables that a kernel can change are listed after the requested ones") {
    CompileRequest request = request_for(R"(
        __constant__ int step, fixed = 2;
        namespace queue { __device__ long cursor = 5; }
        __device__ int unused;
        __global__ void k(int times) { queue::cursor += times * step + fixed; })",
                                         {1, 1, 1});
    request.symbols = {"step"};
    const TestKernel kernel(request);
    REQUIRE(kernel.binary.symbols.size() == 2);
    CHECK(kernel.binary.symbols[1].name == "queue::cursor");
    CHECK(kernel.binary.symbols[1].size == 8);
    *reinterpret_cast<int*>(kernel.module->symbol(0)) = 10;
    kernel.run(1, 1);
    CHECK(*reinterpret_cast<long*>(kernel.module->symbol(1)) == 17);
}

TEST_CASE("a loop with two entries") {
    const TestKernel kernel(R"(__global__ void k(int* out) {
        int left = out[threadIdx.x], sum = 0;
        if (threadIdx.x % 3 == 0) goto second;
        first: sum += 100;
        second: sum += 1;
        if (--left > 0) goto first;
        out[threadIdx.x] = sum; })",
                            {40, 1, 1});
    std::vector<int> rounds(40);
    std::iota(rounds.begin(), rounds.end(), 1);
    const DeviceArray<int> out(rounds);
    kernel.run(1, out);
    for (int thread = 0; thread < 40; ++thread) {
        CHECK(out[thread] == 101 * rounds[thread] - (thread % 3 == 0 ? 100 : 0));
    }
}

TEST_CASE("virtual functions, pointers to functions and the heap") {
    const TestKernel kernel(R"(
        struct Shape { __device__ virtual int area(int) const = 0; __device__ virtual ~Shape() {} };
        struct Square : Shape { __device__ int area(int side) const override { return side * side; } };
        struct Strip : Shape { __device__ int area(int side) const override { return side; } };
        __device__ int2 twice(int x) { return {x, x}; }
        __device__ int2 negated(int x) { return {-x, 0}; }
        __device__ int2 (*changes[])(int) = {twice, negated};
        __global__ void k(int* out) {
            const Shape* shape = threadIdx.x % 2 ? static_cast<Shape*>(new Square) : new Strip;
            const int2 pair = changes[threadIdx.x / 10 % 2](shape->area(threadIdx.x));
            out[threadIdx.x] = pair.x + pair.y;
            delete shape;
        })",
                            {40, 1, 1});
    const DeviceArray<int> out(40);
    kernel.run(1, out);
    for (int thread = 0; thread < 40; ++thread) {
        CHECK(out[thread] == (thread % 2 == 1 ? thread : 1) * thread * (thread / 10 % 2 == 1 ? -1 : 2));
    }
}

TEST_CASE("printf reads its values as CUDA packs them") {
    const struct {
        int width = 5;
        int number = -7;
        char letter = 'x';
        double real = 2.5;
        const char* text = "abc";
        long long wide = 1LL << 40U;
    } values;
    CHECK(cpu::format_like_printf("[%*d] %c %.2f %-4s|%lld 100%% %", reinterpret_cast<const std::byte*>(&values)) ==
          "[   -7] x 2.50 abc |1099511627776 100% %");
}
