// The real NVRTC and nvcc, through the real worker, for a GPU that need not be there.

#include "profiler/client/executor.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/job/resolve/resolver.hpp"
#include "tests/support/sandbox.hpp"

#include "profiler/job/read/load_job.hpp"
#include <doctest/doctest.h>

using namespace gputune;

namespace {

struct Built {
    Variant variant;
    std::optional<Fault> fault;

    [[nodiscard]] const Binary& binary() const {
        REQUIRE_MESSAGE(!fault, fault->reason);
        return *variant.programs.front().binary;
    }
    [[nodiscard]] const CompiledKernel& kernel() const { return binary().kernels.front(); }
};

class Hopper {
public:
    /// `job` is all but the `source` line. Its only parameter, if it has one, is V.
    Hopper(std::string_view source, const std::string& job) {
        sandbox_.write("k.cu", source);
        sandbox_.write("sibling.cuh", "#define SIBLING 2\n");
        const std::string path = sandbox_.write("job.yaml", "source: k.cu\ngrid: [1]\n" + job);
        resolver_.emplace(bind_job(load_job(path), executor_->info()).front());
    }

    Built build(std::optional<std::int64_t> value = {}) {
        Built built{resolver_->resolve(value ? Config{{"V", *value}} : Config{})};
        built.fault = compile_variant(*executor_, built.variant);
        return built;
    }

private:
    Sandbox sandbox_;
    std::unique_ptr<Executor> executor_ = open_compile_only_executor("sm_90");
    std::optional<Resolver> resolver_;
};

const std::string one_buffer = "arguments: [{name: y, type: float, size: 1024}]\n";

} // namespace

TEST_CASE("templates, namespaces, symbols and the half types compile with no flags, by either compiler") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        Hopper hopper(R"(
            #include <cuda_fp16.h>
            #include <cuda_bf16.h>
            #include "sibling.cuh"
            namespace coef { __constant__ float taps[9]; }
            namespace img { namespace {
            template <class T, int N> __global__ void __launch_bounds__(128) blur(T* y) {
                __shared__ float tile[N];
                tile[threadIdx.x] = __half2float(__float2half(y[0])) * coef::taps[SIBLING];
                __syncthreads();
                y[threadIdx.x] = __bfloat162float(__float2bfloat16(tile[N - 1 - threadIdx.x]));
            } } })",
                      "kernel: img::blur<float, V>\nparameters: {V: [128, 256]}\nblock: [V]\ncompiler: " + compiler +
                          "\nsymbols: [{name: 'coef::taps', type: float, size: 4, fill: 1}]\n" + one_buffer);
        const Built built = hopper.build(128);
        CHECK(built.kernel().name == "img::blur<float, 128>");
        CHECK(built.kernel().resources.static_shared == 512);
        CHECK(built.kernel().resources.barriers == 1);
        CHECK(built.kernel().resources.registers > 0);
        CHECK(built.binary().symbols.front().size == 36);
        CHECK_CONTAINS(hopper.build(256).fault->reason, "__launch_bounds__ of 128");
    }
}

TEST_CASE("a macro that nothing reads leaves the cubin as it is, with CUB's precompiled header too") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        Hopper plain("namespace { __global__ void k(float* y) { y[0] = 1; } }",
                     "kernel: k\nparameters: {V: [1, 2]}\nblock: [32]\ncompiler: " + compiler + "\n" + one_buffer);
        CHECK(plain.build(1).binary().hash == plain.build(2).binary().hash);
    }
    // CUB has names of its own that are spelt like this parameter.
    Hopper cub(R"(
        #include <cub/block/block_reduce.cuh>
        __global__ void k(float* y) { y[0] = cub::BlockReduce<float, V / 2 * 64>().Sum(y[threadIdx.x]); })",
               "kernel: k\nparameters: {V: [2, 3, 4]}\nblock: [V // 2 * 64]\ncompiler: nvrtc\n" + one_buffer);
    const Hash first = cub.build(2).binary().hash;
    CHECK(cub.build(4).binary().hash != first);
    CHECK(cub.build(3).binary().hash == first);
}

TEST_CASE("a file with host code goes to nvcc, and the note says why") {
    Hopper hopper("#include <vector>\n__global__ void k(float* y) { y[0] = uint(1) * INFINITY; }\n"
                  "int main() { std::vector<int> v; k<<<1, 1>>>(nullptr); }",
                  "kernel: k\nblock: [32]\n" + one_buffer);
    CHECK_CONTAINS(hopper.build().binary().note, "Compiled with nvcc");
}

TEST_CASE("a struct's layout comes from the compiler") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        Hopper hopper(
            "struct P { char flag; double scale; const float* __restrict__ data; short n; };\n"
            "__global__ void k(const P p, float* __restrict__ y) { y[0] = p.data[p.n] * p.scale; }",
            "kernel: k\nblock: [32]\noptions: [-std=c++11]\ncompiler: " + compiler +
                "\narguments:\n  - name: p\n    fields:\n"
                "      - {name: n, type: int16, value: 1}\n      - {name: data, type: float, size: 4, fill: 1}\n"
                "  - {name: y, type: float, size: 1}\n");
        const CompiledKernel kernel = hopper.build().kernel();
        CHECK(kernel.parameters.at(0).size == 32);
        CHECK(kernel.parameters.at(1).type == Scalar::float32);
        CHECK(kernel.members.at(0).offset == 24);
        CHECK(kernel.members.at(1).offset == 16);
        CHECK(kernel.members.at(1).kind == TypeKind::pointer);
    }
}

TEST_CASE("static and dynamic shared memory count together against the limit") {
    Hopper hopper("__global__ void k(float* y) { __shared__ float s[4]; extern __shared__ float d[];\n"
                  "s[threadIdx.x % 4] = d[threadIdx.x] = y[0]; __syncthreads(); y[1] = s[1] + d[2]; }",
                  "kernel: k\nparameters: {V: [48, 96, 227, 300]}\nblock: [32]\nshared: V * 1024\n" + one_buffer);
    CHECK(!hopper.build(48).fault);
    CHECK(!hopper.build(96).fault);
    CHECK_CONTAINS(hopper.build(227).fault->reason, "16 B of static");
    CHECK_CONTAINS(hopper.build(300).fault->reason, "limit of 232448 B");
}

TEST_CASE("spills are counted, and a block whose registers do not fit is dropped") {
    const std::string source =
        "__global__ void k(float* y) { float a[96];\n"
        "_Pragma(\"unroll\") for (int i = 0; i < 96; ++i) a[i] = y[i * threadIdx.x];\n"
        "for (int t = 0; t < y[0]; ++t) _Pragma(\"unroll\") for (int i = 0; i < 96; ++i) a[i] += a[(i + 1) % 96] * t;\n"
        "_Pragma(\"unroll\") for (int i = 0; i < 96; ++i) y[i * threadIdx.x] = a[i]; }";
    CHECK_CONTAINS(Hopper(source, "kernel: k\nblock: [1024]\n" + one_buffer).build().fault->reason,
                   "registers each do not fit");
    CHECK(Hopper(source, "kernel: k\nblock: [1024]\noptions: [--maxrregcount=32]\n" + one_buffer)
              .build()
              .kernel()
              .resources.spill_bytes > 0);
}

TEST_CASE("the user's __device__ variables are listed, and the toolkit's are not") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        Hopper hopper("#include <cooperative_groups.h>\n#ifndef __CUDACC_RTC__\n#include <cstdio>\n#endif\n__device__ "
                      "int cursor; __constant__ int fixed = 2;\n"
                      "__global__ void k(float* y) { y[atomicAdd(&cursor, fixed)] = sinf(y[0]); printf(\"text\"); }",
                      "kernel: k\nblock: [32]\ncompiler: " + compiler + "\n" + one_buffer);
        const std::vector<CompiledSymbol> symbols = hopper.build().binary().symbols;
        REQUIRE(symbols.size() == 1);
        CHECK(symbols[0].lowered_name == "cursor");
    }
}

TEST_CASE("errors name the user's file, and a misspelt kernel is the job's fault") {
    CHECK_CONTAINS(Hopper("\n__global__ void k(float* y) { y[0] = ; }", "kernel: k\nblock: [1]\n" + one_buffer)
                       .build()
                       .fault->reason,
                   "k.cu(2): error");
    CHECK_THROWS_AS(Hopper("__global__ void k(float* y) {}", "kernel: kk\nblock: [1]\n" + one_buffer).build(),
                    InputError);
}

TEST_CASE("occupancy on an H100") {
    const DeviceInfo h100 = describe_architecture("sm_90");
    CHECK(occupancy_of(h100, {.registers = 32}, 256, 0).share == 1);
    CHECK(occupancy_of(h100, {.registers = 122}, 256, 0).blocks_per_sm == 2);
    CHECK(occupancy_of(h100, {.registers = 122}, 256, 0).limited_by == "registers");
    CHECK(occupancy_of(h100, {.registers = 32}, 32, 0).limited_by == "blocks per SM");
    CHECK(occupancy_of(h100, {.registers = 32}, 256, 100000).limited_by == "shared memory");
    CHECK_THROWS_AS(describe_architecture("sm_70"), InputError);
}
