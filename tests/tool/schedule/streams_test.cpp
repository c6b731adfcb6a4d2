#include "tests/tool/schedule/rig.hpp"

using namespace gputune;

TEST_CASE("stream counts are tuned with the block size, each verified, and the winner is run and reported") {
    const Rig rig;
    rig.edit("smooth.yaml", "block:", "streams: [3, 8]\nblock:");
    const Json tuned =
        rig.on_one({"tune", "smooth.yaml", "--strategy", "exhaustive", "--no-verdict", "--job-parameters-only"});
    CHECK(tuned["space"]["valid"] == 6);
    CHECK(tuned["default"]["config"]["STREAMS"] == 1);
    for (const Json& trial : tuned["trials"]) {
        CHECK_MESSAGE((trial["status"] == "ok" && trial["launches"] > 0), trial.dump());
    }
    CHECK_CONTAINS(tuned["notes"].dump(), "ceiling of overlap");
    CHECK(Json::parse(rig.run({"report", "--format", "json"}).out)["plans"][0]["kind"] == "streams");

    const Json ran = rig.on_one({"run", "smooth.yaml", "--set", "STREAMS=8", "-o", "out"});
    CHECK(ran["stages"]["chunks"] == 8);
    CHECK(ran["timeline"].size() == 24);
    CHECK(rig.saved("out/total.npy") == std::vector{5 + 1428 * 21 + 10});

    rig.edit("smooth.yaml", ", halo: 1", "");
    CHECK_CONTAINS(rig.refusal({"run", "smooth.yaml", "--set", "STREAMS=8"}, test_device(), 1), "`halo`");
}

TEST_CASE("a chunk sees its own place in the whole grid, also from a function that is not inlined") {
    const Rig rig;
    rig.edit("place.yaml", "block:", "streams: auto\nblock:");
    const Json tuned = rig.on_one({"tune", "place.yaml", "--no-verdict", "--job-parameters-only"});
    CHECK(tuned["space"]["valid"] > 1);
    CHECK(tuned["space"]["valid"] < 12);
    for (const Json& trial : tuned["trials"]) {
        CHECK_MESSAGE(trial["status"] == "ok", trial.dump());
    }
}

TEST_CASE("data larger than the memory that it may use streams through") {
    const Rig rig;
    rig.edit("step.yaml", "block:", "streams: [2]\nblock:");
    Command command = rig.command({"run", "step.yaml", "--set", "N=10**6", "--set", "STREAMS=2", "--json", "-o", "out",
                                   "--device", test_device()});
    command.environment["GPUTUNE_STREAM_MIB"] = "1";
    Finished finished = run_command(command);
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
    CHECK(Json::parse(finished.out)["stages"]["chunks"] == 16);
    CHECK(rig.saved("out/y.npy").back() == 1000000);

    rig.edit("step.yaml", "x[i] + y[i]", "x[i] + y[i] + (i == 777777)");
    CHECK_CONTAINS(run_command(command).err, "y[777777] is 777778");
    rig.edit("step.yaml", "fill: i, per_block: 64", "fill: i");
    CHECK_CONTAINS(run_command(command).err, "give `per_block` to more of the buffers");
}
