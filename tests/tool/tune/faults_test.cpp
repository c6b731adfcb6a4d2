#include "tests/tool/tune/tuning_support.hpp"

#include <fmt/core.h>

#include <csignal>
#include <set>
#include <thread>

using namespace gputune;

namespace {

constexpr const char* unlucky_kernel = R"(
__global__ void k(int* y, const volatile int* go_on) {
    if (V == CRASH) y[(1ll << 40) + threadIdx.x] = 1;
    while (V == HANG && *go_on) {}
    static_assert(V != BROKEN, "not this one");
    y[threadIdx.x] = (threadIdx.x + V) / 1000 + 7 + *go_on * (threadIdx.x == 500 + V);
})";

std::string unlucky_job(int values, int crash, int hang, int broken) {
    return fmt::format("kernel: k\nparameters: {{V: 'list(range({}))'}}\ndefines: {{CRASH: {}, HANG: {}, BROKEN: {}}}\n"
                       "block: [32 + V]\ngrid: [1]\narguments:\n  - {{name: y, type: int32, size: 32 + V, expect: 7}}\n"
                       "  - {{name: go_on, type: int32, size: 1, fill: 1}}\n",
                       values, crash, hang, broken);
}

/// Every worker has the sandbox as its working folder.
int processes_in(const Sandbox& sandbox) {
    int count = 0;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
        std::error_code not_a_process;
        count += fs::equivalent(process.path() / "cwd", sandbox.path(), not_a_process) ? 1 : 0;
    }
    return count;
}

bool eventually(const std::function<bool()>& condition) {
    for (int tries = 0; tries < 6000 && !condition(); ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return condition();
}

class BackgroundTune {
public:
    BackgroundTune(const Project& project, const std::vector<std::string>& flags) {
        Command command = project.command(Project::words(flags));
        command.descriptors = {{1, log_.get()}, {2, log_.get()}};
        process_.emplace(command);
    }

    int stop_with(int signal) {
        process_->send_signal(signal);
        return process_->wait();
    }

    [[nodiscard]] std::set<int> values_shown() const {
        const std::string log = read_all(log_);
        std::set<int> values;
        for (std::size_t at = log.find("V="); at != std::string::npos; at = log.find("V=", at + 1)) {
            values.insert(std::atoi(log.c_str() + at + 2));
        }
        return values;
    }

private:
    Descriptor log_ = memory_file();
    std::optional<Process> process_;
};

} // namespace

TEST_CASE("a crash, a hang and a compile error each cost one trial") {
    const Project project(unlucky_kernel, unlucky_job(8, 2, 4, 5));
    const std::vector<std::string> flags = {"--timeout", "1500ms"};
    auto ended = outcomes(project.tune(flags), "V");
    CHECK(ended.size() == 8);
    for (const auto& [value, outcome] : ended) {
        const std::string wanted = value == 2 ? "crash: " : value == 4 ? "timeout: " : value == 5 ? "compile: " : "ok";
        CHECK_MESSAGE(outcome.starts_with(wanted), value, " ", outcome);
    }
    CHECK_CONTAINS(ended[5], "not this one");
    CHECK_CONTAINS(ended[5], "k.cu");
    CHECK(processes_in(project) == 0);
}

TEST_CASE("a signal while a kernel hangs ends the run and leaves no worker") {
    for (const int signal : {SIGINT, SIGKILL}) {
        const Project project(unlucky_kernel, unlucky_job(1, -1, 0, -1));
        BackgroundTune tuner(project, {"--timeout", "500s"});
        REQUIRE(eventually(
            [&] { return fs::exists(project.path(".cache/code")) && !fs::is_empty(project.path(".cache/code")); }));
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
        CHECK(processes_in(project) > 1);
        CHECK(tuner.stop_with(signal) == 128 + signal);
        CHECK(eventually([&] { return processes_in(project) == 0; }));
    }
}

TEST_CASE("every trial that was shown before a signal is reused afterwards") {
    for (const int signal : {SIGINT, SIGKILL}) {
        const Project project(unlucky_kernel, unlucky_job(900, -1, -1, -1));
        BackgroundTune tuner(project, {});
        REQUIRE(eventually([&] { return tuner.values_shown().size() >= 3; }));
        CHECK(tuner.stop_with(signal) == 128 + signal);

        std::set<int> lost = tuner.values_shown();
        const Json resumed = project.tune({"--trials", "1"});
        for (const Json& trial : resumed["trials"]) {
            lost.erase(trial["reused"] == true ? trial["config"]["V"].get<int>() : -1);
        }
        CHECK(lost.empty());
    }
}

TEST_CASE("a stored timeout stands only for the same --timeout") {
    const Project project(unlucky_kernel, unlucky_job(1, -1, 0, -1));
    const auto launches_within = [&](const std::string& timeout) {
        return project.tune({"--timeout", timeout}, 1)["trials"].back()["reused"] == false;
    };
    CHECK(launches_within("50ms"));
    CHECK(launches_within("50ms"));
    CHECK(!launches_within("50ms"));
    CHECK(launches_within("80ms"));
}

TEST_CASE("when nothing works the exit code says so, and nothing is stored as the best") {
    const Project project(unlucky_kernel, unlucky_job(1, 0, -1, -1));
    CHECK(project.tune({}, 1)["best"].is_null());
    CHECK(project.run({"best", "job.yaml", "--device", test_device()}).status == 1);
}

TEST_CASE("a source that never compiles ends the search early, with the compiler's words") {
    const Project project("__global__ void k(int* y, const int*) {\n y[0] = oops; }", unlucky_job(500, -1, -1, -1));
    const std::string said = project.refusal(1);
    CHECK_CONTAINS(said, "fail to compile in the same way");
    CHECK_CONTAINS(said, "oops");
}

TEST_CASE("a buffer that fits the device, but not beside its truth, is refused before any of it is touched") {
    const Project project("__global__ void k(char* y) { y[threadIdx.x] = 4; }",
                          "kernel: k\nparameters: {PARTS: {values: [2], macro: false}}\nblock: [32]\ngrid: [1]\n"
                          "arguments: [{name: y, type: int8, size: device.memory_bytes // PARTS}]\n");
    CHECK_CONTAINS(outcomes(project.tune({}, 1), "PARTS").at(2), "with their fills and what they are checked against");
}
