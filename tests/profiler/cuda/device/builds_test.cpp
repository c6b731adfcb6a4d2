// Ways of building and launching that only a real driver can show to work.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

constexpr const char* scaled_job = R"(source: k.cu
kernel: k
block: 256
grid: 4096
symbols: [{name: factor, type: float, size: 1, fill: 3}]
arguments:
  - {name: x, type: float, size: 2**20, fill: random, per_block: 256}
  - {name: y, type: float, size: 2**20, expect: "3 * x[i]", per_block: 256}
)";

struct Scaled : Sandbox {
    Scaled() {
        write("k.cu", "__device__ float factor;\n__device__ __noinline__ int element() { return blockIdx.x * "
                      "blockDim.x + threadIdx.x; }\n"
                      "__global__ void k(const float* x, float* y) { y[element()] = factor * x[element()]; }\n");
    }

    [[nodiscard]] Json ran(const std::string& more, const std::string& device = test_device()) const {
        write("job.yaml", scaled_job + more);
        return json({"run", "job.yaml", "--device", device, "--iterations", "4"});
    }
};

} // namespace

TEST_CASE_FIXTURE(Scaled, "both compilers make sliced builds with assembler options, and relocatable code loads") {
    for (const std::string compiler : {"nvrtc", "nvcc"}) {
        INFO(compiler);
        const Json sliced =
            ran("compiler: " + compiler + "\nstreams: [4]\noptions: [--maxrregcount=32, -Xptxas=-O2]\n");
        CHECK((sliced["verified"] == true && sliced.contains("stages")));
        CHECK(ran("compiler: " + compiler + "\noptions: [-rdc=true]\n")["verified"] == true);
    }
}

TEST_CASE_FIXTURE(Scaled, "a GPU and the CPU device share a grid" *
                              doctest::skip(!fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cpu"))) {
    const Json split = ran("", test_device() + ",cpu");
    CHECK((split["verified"] == true && split["lost"].empty()));
    CHECK(split["iterations"][0]["shares"] == Json({0.5, 0.5}));
}

TEST_CASE_FIXTURE(Scaled, "the counters work beside the event timer") {
    write("job.yaml", scaled_job);
    Command profile = command({"profile", "job.yaml", "--json", "--device", test_device()});
    profile.environment["GPUTUNE_TIMER"] = "events";
    const Finished finished = run_command(profile);
    const Json answer = Json::parse(finished.out);
    CHECK(answer["device"]["timer"] == "events");
    CHECK((answer["kernels"][0]["evidence"] == "counters" ||
           finished.err.find("no hardware counters") != std::string::npos));
}

TEST_CASE("a kernel that synchronises across the grid does not limit the grid of another in its file") {
    const Sandbox box;
    box.write("k.cu", "#include <cooperative_groups.h>\n__global__ void wide(int* y) { y[blockIdx.x] = blockIdx.x; }\n"
                      "__global__ void joined(int* y) { const int next = y[(blockIdx.x + 1) % 8]; "
                      "cooperative_groups::this_grid().sync(); y[blockIdx.x] = next; }\n");
    box.write(
        "job.yaml",
        "source: k.cu\nbuffers: [{name: y, type: int32, size: 2**20, expect: '(i + 1) % 8 if i < 8 else i'}]\nsteps:\n"
        "  - {kernel: wide, grid: 2**20, block: 1, arguments: [y]}\n  - {kernel: joined, grid: 8, block: 1, arguments: "
        "[y]}\n");
    CHECK(box.json({"run", "job.yaml", "--device", test_device()})["verified"] == true);
}
