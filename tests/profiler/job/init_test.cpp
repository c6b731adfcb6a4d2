#include "tests/profiler/job/job_folder.hpp"
#include "tool/init/draft.hpp"

#include "profiler/job/read/load_job.hpp"
#include <rapidcheck.h>

namespace gputune {
namespace {

/// What `init` writes for a source, once it has been seen to resolve.
std::string drafted(const std::string& source, std::vector<std::string> options = {}) {
    const JobFolder folder;
    folder.write("k.cu", source);
    options.insert(options.begin(), {"init", "k.cu"});
    const Finished finished = folder.run(options);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    const std::string text = read_file(folder.path("k.yaml"));
    const Resolver resolver = folder.resolver(text);
    CHECK_FALSE(resolver.resolve_without_data(resolver.job().default_config).launches.empty());
    return text;
}

TEST_CASE("init reads a signature, with no host code to go by") {
    const std::string text = drafted(R"(
        #ifndef ITEMS_PER_THREAD
        #define ITEMS_PER_THREAD 4
        #endif
        #define UNROLL 2
        using real = double;
        enum class Mode : unsigned char { fast, exact };
        namespace a::b { namespace {
        // __global__ void commented_out(int x) {}
        __global__ void declared_only(int);
        template <class T = real, bool CHECKED = true>
        __global__ void __launch_bounds__(1024, 1) axpy(std::size_t n, T alpha, const T* __restrict__ x, T y[],
                                                        T* z, unsigned long long* hits, Mode mode, Opaque) {
            y[0] += x[0]; z[0] = 1; atomicAdd(&hits[0], 1);
        }}})");
    for (const char* line :
         {"kernel: a::b::axpy<double, CHECKED>", "ITEMS_PER_THREAD: [2, 4, 8]", "CHECKED: [0, 1]",
          "To tune UNROLL (line 5)", "grid: [ceil(N / (BLOCK * ITEMS_PER_THREAD))]",
          "{name: n, type: \"std::size_t\", value: N}", "{name: y, type: double, size: N, fill: random}",
          "{name: z, type: double, size: N}", "{name: hits, type: unsigned long long, size: N, fill: 0}",
          "{name: mode, type: unsigned char, value: 1}", "Opaque is not known"}) {
        CHECK_CONTAINS(text, line);
    }
    CHECK(text.find("commented_out") == std::string::npos);
}

TEST_CASE("init takes the launch from host code, and makes its block size a parameter") {
    const std::string source = R"(
        __global__ void blur(float* out, int w, int h, float sigma) { out[blockDim.x] = 0; }
        __global__ void other(float* out) {}
        int main() {
            const int width = 1920, height = 1080;
            dim3 threads(32, 8), blocks((width + threads.x - 1) / threads.x, height / threads.y);
            if (ready) blur<<<blocks, threads, threads.x / 2 * sizeof(float)>>>(image, width, height, 1.5f);
            else other<<<1, 1>>>(image);
        })";
    const std::string text = drafted(source);
    for (const char* line : {"kernel: blur", "default: {BLOCK_X: 32, BLOCK_Y: 8}", "shared: BLOCK_X // 2 * 4",
                             "grid: [ceil(WIDTH / BLOCK_X), HEIGHT // BLOCK_Y]", "{name: h, type: int, value: HEIGHT}",
                             "{name: sigma, type: float, value: 1.5}", "'reference:': other."}) {
        CHECK_CONTAINS(text, line);
    }
    CHECK_CONTAINS(drafted("__global__ void f(float* x) { x[blockDim.x] = 0; }\n"
                           "void g(float* x, int n) { f<<<(n + 255) / 256, 256>>>(x); }"),
                   "block: [BLOCK]\ngrid: [ceil(N / BLOCK)]");
    CHECK_CONTAINS(drafted(source, {"--kernel", "other"}), "kernel: other");
    CHECK_CONTAINS(drafted(source, {"--kernel", "blur", "--kernel", "other"}), "      - image\n");
}

TEST_CASE("init takes sizes from the host's allocations") {
    const std::string source = R"(
        __global__ void mm(float* A, float* B, double* C, float4* D, short* E, int M, int N, int K) {}
        int main() {
            int M=70, N=50, K=90;
            cudaMalloc(&A, M*K*4);
            size_t bytes = sizeof(float) * K * N;
            CHECK(cudaMallocManaged((void**)&B, bytes, cudaMemAttachGlobal));
            bytes = (M + 1) * N * sizeof(double);
            cudaMalloc(reinterpret_cast<void**>(&C), bytes);
            cudaMalloc(&D, M * sizeof(float4));
            cudaMalloc(&E, M * 2 + 64);
            mm<<<M, 32>>>(A, B, C, D, E, M, N, K);
        })";
    const std::string text = drafted(source);
    for (const char* line : {"{M: 70, N: 50, K: 90}", "A, type: float, size: M * K,", "B, type: float, size: K * N,",
                             "size: (M + 1) * N,", "float4, size: M,", "size: (M * 2 + 64) // 2,"}) {
        CHECK_CONTAINS(text, line);
    }
    CHECK_CONTAINS(drafted(replaced(source, "cudaMalloc(&A, M*K*4);", "")), "{M: 512, N: 512, K: 512}");
}

TEST_CASE("init finds the macros of a kernel written for Kernel Tuner") {
    CHECK_CONTAINS(drafted("__global__ void add(float* c, int n) { c[blockIdx.x * block_size_x] = FLT_MAX; }"),
                   "parameters:\n  block_size_x: [64, 128, 256, 512, 1024]");
    const std::string guarded = drafted("#ifndef kernel_tuner\n#define tile_size 4\n#endif\n#ifndef A\n#define A 2\n"
                                        "#define B 8\n#endif\n__global__ void add(float* c) {}");
    CHECK_CONTAINS(guarded, "defines: [kernel_tuner]");
    CHECK_CONTAINS(guarded, "default: {tile_size: 4, A: 2, B: 8, BLOCK: 256}");
}

TEST_CASE("init overwrites nothing unasked, and writes paths that work from the job's folder") {
    const JobFolder folder;
    folder.write("my: lib/k.cuh", "__global__ void f(float* x) {}");
    folder.write("src #1/k.cu", "#include <k.cuh>\n");
    folder.write("jobs/k.yaml", one_launch);
    std::vector<std::string> command = {"init", "src #1/k.cu", "-o", "jobs/k.yaml"};
    CHECK_CONTAINS(folder.run(command).err, "name its folder with -I");
    command.insert(command.end(), {"-I", "my: lib"});
    CHECK(folder.run(command).status == 2);
    CHECK(read_file(folder.path("jobs/k.yaml")) == one_launch);
    command.emplace_back("--force");
    CHECK(folder.run(command).status == 0);
    CHECK(Resolver(bind_job(load_job(folder.path("jobs/k.yaml")), {}).front()).files().size() == 3);
    CHECK_CONTAINS(folder.run({"init", "k.cu", "-o", "k.cu", "--force"}).err, "would write over");
    CHECK_CONTAINS(folder.run({"init", "k.cu", "--kernel", "scal"}).err, "the file has scale");
}

TEST_CASE("init makes something of any damaged source") {
    const std::vector<std::string> sources = {read_file(test_data("job/sgemm.cu")),
                                              read_file(example_job("../kernels/convolution.cu")),
                                              read_file(example_job("../kernels/two_pass_sum.cu"))};
    CHECK(rc::check([&] {
        std::string text = *rc::gen::elementOf(sources);
        for (int edits = 0; edits < 8; ++edits) {
            const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
            text.replace(at, *rc::gen::inRange<std::size_t>(0, 9), 1,
                         *rc::gen::elementOf(std::string("[]{}()<>;,=*#\"")));
        }
        const Sources files{.files = {{"k.cu", text}}};
        const Outline outline(files);
        RC_PRE(!outline.kernels.empty());
        RC_ASSERT(job_text(draft_job(outline, {}), "k.cu", {}, "").find("grid: [") != std::string::npos);
    }));
}

} // namespace
} // namespace gputune
