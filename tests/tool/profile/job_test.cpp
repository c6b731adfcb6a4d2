// `profile JOB` through the built program, on whichever device is under test.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

/// One store for every test, so that the ceilings are measured once.
const Sandbox& shared_sandbox() {
    static const Sandbox sandbox;
    return sandbox;
}

Json estimate(const std::string& job, std::vector<std::string> flags = {}) {
    flags.insert(flags.begin(), {"profile", job, "--no-counters", "--device", test_device()});
    return shared_sandbox().json(flags);
}

Json example(const std::string& name, const std::vector<std::string>& constants) {
    std::vector<std::string> flags;
    for (const std::string& constant : constants) {
        flags.insert(flags.end(), {"--set", constant});
    }
    return estimate(example_job(name + ".yaml"), flags)["kernels"][0];
}

void check_work(const Json& kernel, double flops, double read, double written) {
    CAPTURE(kernel["name"].get<std::string>());
    CHECK(kernel["flops"] == flops);
    CHECK(kernel["counts"]["bytes_read"] == read);
    CHECK(kernel["counts"]["bytes_written"] == written);
}

std::string own_job(const std::string& name, const std::string& rest) {
    shared_sandbox().write("own.cu", R"(
        __global__ void chain(float* out, int steps) {
            const int i = blockIdx.x * blockDim.x + threadIdx.x;
            float x = i;
            for (int step = 0; step < steps; ++step) {
                x = x * 0.5f + 1.0f;
            }
            out[i] = x;
        }
        __global__ void scale(float* data) {
            data[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f;
        })");
    return shared_sandbox().write(name + ".yaml", "source: own.cu\n" + rest);
}

constexpr const char* chain_job = R"(
kernel: chain
constants: {BLOCKS: 64 * device.sms}
parameters: {BLOCK: [256, 128]}
block: BLOCK
grid: BLOCKS * 256 / BLOCK
arguments: [{name: out, type: float, size: BLOCKS * 256, expect: 2}, {name: steps, type: int32, value: 1024}]
)";

} // namespace

TEST_CASE("a large saxpy is memory-bound, and a chain of multiply-adds is compute-bound") {
    const Json saxpy = example("saxpy", {"N=2**24"});
    CHECK_MESSAGE(saxpy["verdict"] == "memory", saxpy.dump());
    CHECK(saxpy["evidence"] == "estimate");
    CHECK(saxpy["roofline"]["intensity"].get<double>() == doctest::Approx(1.0 / 6).epsilon(0.01));
    CHECK(saxpy["mix_intensity"] < 1);
    check_work(saxpy, 2.0 * (1 << 24), 8.0 * (1 << 24), 4.0 * (1 << 24));

    const Json chain = estimate(own_job("chain", chain_job))["kernels"][0];
    CHECK_MESSAGE(chain["verdict"] == "compute", chain.dump());
    CHECK(chain["roofline"]["intensity"] > chain["roofline"]["ridge"]);
    CHECK(chain["mix_intensity"] > 1);
}

TEST_CASE("the examples' counts equal their formulas") {
    constexpr double n = 4096;
    // Each block of 256 sums its tree in 255 additions, after one for each element, and adds to a double.
    check_work(example("reduction", {"N=4096"}), n + n / 256 * (255 + 1), 4 * n + n / 256 * 8, n / 256 * 8);
    // Each block of 1,024 bytes adds to all 256 bins.
    check_work(example("histogram", {"N=4096"}), 0, n + n / 1024 * 256 * 4, n / 1024 * 256 * 4);
    check_work(example("transpose", {"ROWS=64", "COLUMNS=64"}), 0, 4 * n, 4 * n);
    // Each tile of 16 x 16 stages a border of 3 round it.
    check_work(example("stencil", {"WIDTH=64"}), 2 * 7 * 7 * n, n / 256 * 22 * 22 * 4, 4 * n);
    // Tiles of 16 cut the loads of both matrices by 16.
    check_work(example("matmul", {"N=64"}), 2 * 64 * n, 2 * 4 * 64 * n / 16, 4 * n);
    // A pair takes 3 differences, 6 for the distance, a root, 3 products and 6 for the sums. Each block of 256 stages
    // every body, and a thread needs only the 12 bytes of its own body's place, which a GPU may still load as 16.
    const Json bodies = example("nbody", {"N=512"});
    CHECK(bodies["flops"] == 19 * 512 * 512);
    CHECK(bodies["counts"]["bytes_written"] == 16 * 512);
    const int own = (bodies["counts"]["bytes_read"].get<int>() - 2 * 512 * 16) / 512;
    CHECK((own == 12 || own == 16));
}

TEST_CASE("each case of a pipeline has a verdict for each kernel, and repeats are one entry") {
    const std::string job = own_job("pipeline", R"(
constants: {N: 1024}
cases: [{N: 1024}, {N: 2048}]
buffers: [{name: data, type: float, size: N, expect: 0.25}]
steps:
  - {kernel: chain, grid: N / 256, block: 256, arguments: [data, {name: steps, type: int32, value: 100}]}
  - {kernel: scale, grid: N / 256, block: 256, repeat: 3, arguments: [data]}
)");
    const Json profile = estimate(job);
    REQUIRE(profile["kernels"].size() == 4);
    CHECK(profile["cases"].size() == 2);
    CHECK(profile["kernels"][0]["flops"] == 200 * 1024);
    const Json& scale = profile["kernels"][3];
    CHECK(scale["case"] == "N=2048");
    CHECK(scale["calls"] == 3);
    CHECK(scale["flops"] == 2048);
    CHECK(scale["share"].get<double>() + profile["kernels"][2]["share"].get<double>() == doctest::Approx(1));
}

TEST_CASE("`work:` replaces what was counted") {
    const Json kernel =
        estimate(own_job("declared", chain_job + std::string("work: {flops: 3000, bytes: 1000}")))["kernels"][0];
    CHECK(kernel["flops"] == 3000);
    CHECK(kernel["roofline"]["intensity"] == 3);
}

TEST_CASE("--set chooses a configuration, --best takes the winner, and the store keeps both with the ceilings") {
    const Sandbox& sandbox = shared_sandbox();
    const std::string job = own_job("chosen", chain_job);
    const Json chosen = estimate(job, {"--set", "BLOCK=64"});
    CHECK(chosen["kernels"][0]["block"] == Json({64, 1, 1}));
    CHECK(chosen["ceilings"]["bytes_per_second"]["dram"] > 0);

    const Finished early = sandbox.run({"profile", job, "--best", "--device", test_device()});
    CHECK(early.status == 1);
    CHECK_CONTAINS(early.err, "no winner");
    const Json tuned = sandbox.json({"tune", job, "--trials", "2", "--device", test_device()});
    CHECK(estimate(job, {"--best"})["config"] == tuned["best"]["config"]);
    CHECK_CONTAINS(sandbox.run({"report"}).out, "compute");
}

TEST_CASE("a stored verdict is used again, in whatever order the job lists its constants") {
    const std::vector<std::string> words = {
        "tune",     own_job("again", std::string(chain_job) + "\ncases: [{Z: 1, A: 2}]\n"),
        "--trials", "1",
        "--device", test_device()};
    const Json first = shared_sandbox().json(words)["default"].at("kernels");
    CHECK(shared_sandbox().json(words)["default"].at("kernels") == first);
}

TEST_CASE("a kernel with wrong output gets no profile") {
    std::string wrong = chain_job;
    wrong.replace(wrong.find("expect: 2"), 9, "expect: 3");
    const Finished finished = shared_sandbox().run({"profile", own_job("wrong", wrong), "--device", test_device()});
    CHECK(finished.status == 1);
    CHECK_CONTAINS(finished.err, "wrong");
    CHECK(finished.out.empty());

    const Json answer = shared_sandbox().json({"profile", own_job("wrong", wrong), "--device", test_device()}, 1);
    CHECK(answer["kernels"].empty());
    CHECK(answer["device"]["spec"] == test_device());
    CHECK_CONTAINS(answer["reason"].get<std::string>(), "wrong");
}

TEST_CASE("a case with wrong output leaves the profiles of those before it") {
    std::string job = chain_job;
    job.replace(job.find("expect: 2"), 9, "expect: TRUTH");
    job += "\ncases: [{TRUTH: 2}, {TRUTH: 3}]\n";
    const Json answer = shared_sandbox().json({"profile", own_job("half", job), "--device", test_device()}, 1);
    CHECK(answer["kernels"].size() == 1);
    CHECK_CONTAINS(answer["reason"].get<std::string>(), "wrong");
}

TEST_CASE("by default a GPU's verdict comes from counters, or one line says why not") {
    const Finished finished = shared_sandbox().run({"profile", own_job("chain", chain_job), "--device", test_device()});
    CHECK_CONTAINS(finished.out, "verdict    compute");
    const bool counted = finished.out.find("from counters") != std::string::npos;
    const bool excused = finished.err.find("no hardware counters") != std::string::npos;
    CHECK(testing_on_gpu() == (counted != excused));
}
