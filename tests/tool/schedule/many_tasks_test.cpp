// Workloads with more buffers than a process may have descriptors.

#include "tests/tool/schedule/rig.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>

namespace gputune {
namespace {

/// Of `sizes` different sizes.
void write_many_tasks(const Rig& rig, int tasks, int sizes) {
    std::string text = "tasks:\n";
    for (int task = 0; task < tasks; ++task) {
        text += fmt::format("  - {{job: step.yaml, set: {{N: {}}}, name: t{}}}\n", 100 + task % sizes, task);
    }
    rig.write("work.yaml", text);
}

Finished schedule_within(const Rig& rig, int descriptors, const std::string& devices) {
    Command command = rig.command({"schedule", "work.yaml", "--json", "--device", devices});
    command.arguments.insert(command.arguments.begin(), {"prlimit", fmt::format("--nofile={}", descriptors)});
    return run_command(command);
}

TEST_CASE_FIXTURE(Rig, "thousands of tasks of hundreds of sizes run with few descriptors") {
    write_many_tasks(*this, 3000, 200);
    const Finished placed = schedule_within(*this, 256, two_devices());
    REQUIRE_MESSAGE(placed.status == 0, placed.err);
    const Json answer = Json::parse(placed.out);
    CHECK(answer["verified"] == true);
    CHECK(answer["tasks"].size() == 3000);
    CHECK(answer["timeline"].size() == 3000);

    write_many_tasks(*this, 100, 100);
    const Finished together = schedule_within(*this, 256, test_device());
    CHECK_MESSAGE(together.status == 0, together.err);
}

TEST_CASE_FIXTURE(Rig, "one signal ends a schedule that is stuck in a system call") {
    write_many_tasks(*this, 1, 1);
    // Reading the lock file then waits for a writer, and goes on waiting for its bytes.
    REQUIRE(::mkfifo(path("step.lock").c_str(), S_IRWXU) == 0);
    Process schedule(command({"schedule", "work.yaml", "--device", test_device()}));
    const Descriptor writer(::open(path("step.lock").c_str(), O_WRONLY | O_CLOEXEC));
    schedule.send_signal(SIGTERM);
    CHECK(schedule.wait() == 130);
}

} // namespace
} // namespace gputune
