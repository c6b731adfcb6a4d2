// The built program and the real CUDA worker, on the stand-in for a machine where something is wrong.

#include "tests/support/sandbox.hpp"

#include <cuda.h>
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

struct MockMachine {
    Sandbox sandbox;
    /// No kernel runs, so that these tests need no CPU device.
    std::vector<std::string> launcher = {WITH_STAND_IN, "STAND_IN_EXECUTOR="};

    explicit MockMachine(const std::string& state = "") {
        launcher.push_back("STAND_IN_GPU=" + state);
        write_kernel("__global__ void k(int* y) { y[0] = 1; }");
        sandbox.write("job.yaml", "{source: k.cu, kernel: k, grid: 400, block: 32,\n"
                                  " arguments: [{name: y, type: int32, size: 1, verify: false}]}");
    }

    void write_kernel(std::string_view source) const { sandbox.write("k.cu", source); }

    [[nodiscard]] Finished run(const std::vector<std::string>& words, int status = 0) const {
        Command command = sandbox.command(words);
        command.arguments.insert(command.arguments.begin(), launcher.begin(), launcher.end());
        Finished finished = run_command(command);
        REQUIRE_MESSAGE(finished.status == status, finished.err, finished.out);
        return finished;
    }

    [[nodiscard]] Finished tune(int status = 0) const {
        return run({"tune", "job.yaml", "--json", "--no-verdict"}, status);
    }
    [[nodiscard]] Finished profile() const { return run({"profile", "job.yaml", "--json"}); }
};

void check_timed_by_events(const Finished& finished, const char* cause) {
    const Json answer = Json::parse(finished.out);
    CHECK(answer["device"]["timer"] == "events");
    CHECK(answer["best"]["time_ms"].get<double>() == doctest::Approx(3));
    CHECK_CONTAINS(finished.err, "Times come from CUDA events");
    CHECK_CONTAINS(finished.err, cause);
}

} // namespace

TEST_CASE("denied counters give the cure once, and an estimate from CUPTI's times") {
    const Finished finished = MockMachine().profile();
    const Json answer = Json::parse(finished.out);
    CHECK(answer["device"]["timer"] == "cupti");
    CHECK(answer["time_ms"] == 2);
    CHECK(answer["kernels"][0]["evidence"] == "estimate");
    CHECK_CONTAINS(finished.err, "NVreg_RestrictProfilingToAdminUsers=0");
    CHECK(finished.err.find("ERR_NVGPUCTRPERM") == finished.err.rfind("ERR_NVGPUCTRPERM"));
}

TEST_CASE("a program whose counters are denied is still traced") {
    const Json answer =
        Json::parse(MockMachine().run({"profile", "--json", "--counters", "--", MOCK_PROGRAM, "context"}).out);
    CHECK(answer["kernels"][1]["calls"] == 3);
    REQUIRE(answer["notes"].size() == 1);
    CHECK_CONTAINS(answer["notes"][0].get<std::string>(), "ERR_NVGPUCTRPERM");
}

TEST_CASE("under another profiler, events do the timing and the counters are left alone") {
    const MockMachine machine("profiled");
    check_timed_by_events(machine.tune(), "cuptiSubscribe failed");
    CHECK_CONTAINS(machine.profile().err, "another profiler holds CUPTI");
}

TEST_CASE("without a CUPTI that can be used, events do the timing") {
    // The toolkit's own cannot be hidden, so a library with none of its functions is put ahead of it.
    MockMachine machine;
    fs::create_directory(machine.sandbox.path("lib"));
    fs::create_symlink(STAND_IN_DRIVER, machine.sandbox.path(fmt::format("lib/libcupti.so.{}", CUDA_VERSION / 1000)));
    machine.launcher.push_back("CUDA_HOME=" + machine.sandbox.path().string());
    check_timed_by_events(machine.tune(), "has no cuptiSubscribe");
}

TEST_CASE("a GPU that cannot be used is the machine's fault, with a cure") {
    for (const auto& [state, cure] :
         {std::pair("full", "other programs leave room"), std::pair("exclusive", "compute mode"),
          std::pair("old", "Update the driver"), std::pair("unready", "nvidia-fabricmanager")}) {
        CHECK_CONTAINS(MockMachine(state).tune(3).err, cure);
    }
}

TEST_CASE("a leak of tensor memory is the kernel's fault") {
    CHECK_CONTAINS(MockMachine("leaking").run({"run", "job.yaml"}, 1).err, "(crash)");
}

TEST_CASE("only a kernel that itself synchronises across the grid is launched cooperatively") {
    // The stand-in GPU has room for 64 such blocks at once.
    const MockMachine machine;
    constexpr std::string_view source = R"(__global__ void {}(int* y) {{ asm("mov.u32 %0, %%envreg1;" : "=r"(*y)); }}
                                           __global__ void {}(int* y) {{ y[0] = 1; }})";
    machine.write_kernel(fmt::format(source, "k", "other"));
    CHECK(Json::parse(machine.tune(1).out)["trials"][0]["status"] == "limits");
    machine.write_kernel(fmt::format(source, "other", "k"));
    CHECK(Json::parse(machine.tune().out)["trials"][0]["status"] == "ok");

    machine.sandbox.write("job.yaml",
                          "{source: k.cu, buffers: [{name: y, type: int32, size: 1, verify: false}], steps: [\n"
                          " {kernel: k, grid: 400, block: 32, arguments: [y]},\n"
                          " {kernel: other, grid: 1, block: 32, arguments: [y]}]}");
    CHECK(Json::parse(machine.tune().out)["trials"][0]["status"] == "ok");
}
