// What was tuned also builds, in the ways that `best` and gputune_use_best offer.

#include "profiler/base/toolkit.hpp"
#include "tests/tuner/engine/interfaces.hpp"

#include <doctest/doctest.h>

using namespace gputune;

namespace {

const std::optional<fs::path> nvcc = find_in_toolkit({"bin/nvcc"});

class Built : public Interfaces {
public:
    Built(const std::string& source, const std::string& kernel, const std::string& parameters) {
        write("k.cu", source);
        write("job.yaml", "source: k.cu\nkernel: " + kernel + "\nparameters: " + parameters +
                              "\nblock: 32\ngrid: 1\narguments: [{name: y, type: float, size: 32, expect: i}]\n");
        static_cast<void>(tune());
    }

    [[nodiscard]] Finished as(const char* format) const {
        return run({"best", "job.yaml", "--device", "cpu", "--format", format});
    }

    /// "built", or what the tools said.
    [[nodiscard]] std::string shell(const std::string& script) const {
        const Finished finished = run_command(
            {{"sh", "-c", script},
             path(),
             {{"NVCC", *nvcc}, {"CUDACXX", *nvcc}, {"CMAKE", TEST_CMAKE}, {"CMAKE_PREFIX_PATH", install_prefix()}}});
        return finished.status == 0 ? "built" : finished.out + finished.err;
    }
};

} // namespace

TEST_CASE("flags are escaped for nvcc, and say when they cannot carry the winner" * doctest::skip(!nvcc)) {
    const Built job("template <class T, int W> struct Pack { static constexpr int width = W; };\n"
                    "static_assert(PACK::width == 2 && sizeof(WIDE) == 8 && END::width == 10, \"\");\n"
                    "template <int N> __global__ void k(float* y) { y[threadIdx.x] = threadIdx.x; }\n",
                    "k<THREADS>", R"({THREADS: [32], PACK: ["Pack<int, 2>"], WIDE: [long long]}
options: ["-DEND=Pack<char, '\\n'>"])");
    const Finished flags = job.as("flags");
    CHECK_CONTAINS(flags.err, "THREADS: use --format header");
    CHECK(flags.err.find("cannot build") == std::string::npos);
    CHECK(job.shell("$NVCC -cubin k.cu " + flags.out) == "built");
}

TEST_CASE("a macro in #pragma unroll builds through the header, and the flags say so" * doctest::skip(!nvcc)) {
    const Built job("template <int> __global__ void k(float* y) {\n#pragma unroll UNROLL\nfor (int n = 0; n < 4; ++n) "
                    "y[threadIdx.x] "
                    "= threadIdx.x; }\n",
                    "k<0>", "{UNROLL: [2]}");
    CHECK_CONTAINS(job.as("flags").err, "use --format macros");
    job.write("tuned.h", job.as("macros").out);
    CHECK(job.shell("$NVCC -cubin k.cu -include tuned.h") == "built");
    job.replace("job.yaml", "block:", "compiler: nvcc\nblock:");
    CHECK(job.run({"profile", "job.yaml", "--arch", "sm_90"}).status == 0);
}

TEST_CASE("a winner that nvcc cannot build is reported" * doctest::skip(!nvcc)) {
    const Built job("__global__ void k(float* y) { y[threadIdx.x] = threadIdx.x; }\nint host() { return absent; }\n",
                    "k", "{WAY: [2]}");
    CHECK_CONTAINS(job.run({"best", "job.yaml", "--lock"}).err, "nvcc cannot build k.cu with WAY=2:\nk.cu(2): error");
}

TEST_CASE("a CUDA project takes the CPU's winner only if it asks, with macros after the library's headers" *
          doctest::skip(!nvcc)) {
    // CUB has a template parameter of this name.
    const Built job("#include <cub/warp/warp_reduce.cuh>\n__global__ void k(float* y) { y[threadIdx.x] = threadIdx.x * "
                    "(ReductionOp / 2); }\nint main() {}\n",
                    "k", "{ReductionOp: [2]}");
    CHECK_CONTAINS(job.as("flags").err, "use --format macros");
    const Finished locked = job.run({"best", "job.yaml", "--lock"});
    CHECK((locked.status == 0 && locked.err.empty()));
    job.write("CMakeLists.txt",
              "cmake_minimum_required(VERSION 3.24)\nproject(app CXX)\nfind_package(gputune REQUIRED)\n"
              "add_executable(unasked k.cu)\ngputune_use_best(unasked job.yaml)\nadd_library(asked OBJECT "
              "k.cu)\ngputune_use_best(asked job.yaml DEVICE cpu)\nenable_language(CUDA)\n");
    REQUIRE(job.shell("$CMAKE -B build -DCMAKE_CUDA_ARCHITECTURES=90") == "built");
    const std::string refusal = job.shell("$CMAKE --build build --target unasked");
    CHECK_CONTAINS(refusal, "DEVICE cpu");
    CHECK_CONTAINS(refusal, "NEAREST");
    CHECK(job.shell("$CMAKE --build build --target asked") == "built");
    CHECK(job.json({"best", "job.yaml", "--from-lock", "--device", "cuda", "--nearest"})["match"] == "other_device");
}
