#include "tests/tuner/cluster/program/ranks.hpp"

#include <sched.h>

namespace gputune {
namespace {

bool has_two_cores() {
    cpu_set_t cores{};
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 && CPU_COUNT(&cores) >= 2;
}

Json tune_on(const Sandbox& sandbox, const std::string& devices) {
    const Finished finished = sandbox.run(tune_words({"job.yaml", "--device", devices}));
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    return Json::parse(finished.out);
}

TEST_CASE("identical devices share one search, with one winner" * doctest::skip(!has_two_cores())) {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 6);
    const Json tuned = tune_on(sandbox, "cpu:0, cpu:1");
    CHECK(!tuned.contains("devices"));
    CHECK(values_where(tuned, [](const Json& trial) { return trial["compile_ms"] > 0; }) ==
          std::multiset{0, 1, 2, 3, 4, 5});
    CHECK(tuned["workers"][1]["name"] == "cpu:1");
    CHECK(tuned["workers"][1]["bias"] > 0);
    // What two found, one reuses.
    CHECK(values_where(tune_on(sandbox, "cpu:1"), [](const Json& trial) { return trial["phase"] == "reuse"; }).size() ==
          6);
}

TEST_CASE("unlike devices each get a winner" * doctest::skip(!has_two_cores())) {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 3);
    const Json devices = tune_on(sandbox, "cpu:0,cpu").at("devices");
    REQUIRE(devices.size() == 2);
    CHECK(devices[0]["device"]["name"] != devices[1]["device"]["name"]);
    for (const Json& tuned : devices) {
        CHECK(tuned["tried"] == 3);
        const Json best = sandbox.json({"best", "job.yaml", "--device", tuned["device"]["spec"]});
        CHECK(best["match"] == "exact");
        CHECK(best["config"]["V"] == tuned["best"]["config"]["V"]);
    }
}

TEST_CASE("a faulty list of devices is refused") {
    const Sandbox sandbox;
    write_cluster_job(sandbox, 1);
    for (const auto& [devices, message] :
         {std::pair{"cuda,cuda:0", "twice"}, {"cpu,", "not a device"}, {"cpu:0,1", "'1' is not"}}) {
        const Finished finished = sandbox.run({"tune", "job.yaml", "--device", devices});
        CHECK(finished.status == 2);
        CHECK_CONTAINS(finished.err, message);
    }
}

TEST_CASE("under srun without MPI's start-up, tasks do not each run the whole search unasked") {
    const Sandbox sandbox;
    write_cluster_recording(sandbox, 10);
    Command command = sandbox.command({"tune", "--replay", "recording.json"});
    command.environment.insert({{"SLURM_STEP_NUM_TASKS", "3"},
                                {"OMPI_MCA_btl", "self"},
                                {"OMPI_MCA_ess_singleton_isolated", "1"},
                                {"TMPDIR", sandbox.path()}});
    const Finished refused = run_command(command);
    CHECK(refused.status == 3);
    CHECK_CONTAINS(refused.err, "--mpi=pmix");
    command.environment["GPUTUNE_MPI"] = "0";
    CHECK(run_command(command).status == 0);
}

} // namespace
} // namespace gputune
