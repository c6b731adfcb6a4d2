#include "tests/tune/tuning_support.hpp"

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

TEST_CASE("a signal while a kernel hangs loses no finished trial and leaves no worker") {
    for (const int signal : {SIGINT, SIGKILL}) {
        const Project project(unlucky_kernel, unlucky_job(6, -1, 5, -1));
        const Descriptor log = memory_file();
        Command command = project.command(Project::words({"--timeout", "100s"}));
        command.descriptors = {{1, log.get()}, {2, log.get()}};
        Process tuner(command);
        REQUIRE(eventually([&] { return read_all(log).find("V=0") != std::string::npos; }));
        std::this_thread::sleep_for(std::chrono::seconds(1));
        tuner.send_signal(signal);
        CHECK(tuner.wait() == 128 + signal);
        CHECK(eventually([&] { return processes_in(project) == 0; }));

        std::set<int> reused;
        const Json resumed = project.tune({"--set", "V=[0, 1, 2, 3, 4]"});
        for (const Json& trial : resumed["trials"]) {
            if (trial["reused"] == true) {
                reused.insert(trial["config"]["V"].get<int>());
            }
        }
        for (int value = 0; value < 5; ++value) {
            CHECK(reused.contains(value) >= (read_all(log).find(fmt::format("V={}", value)) != std::string::npos));
        }
    }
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
