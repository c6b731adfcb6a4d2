#include "tests/tool/schedule/rig.hpp"

using namespace gputune;

TEST_CASE("run uses the default, then the stored best, then that at another size, and saves what the kernel writes") {
    const Rig rig;
    Json ran = rig.on_one({"run", "smooth.yaml", "--iterations", "3", "-o", "out dir", "--trace", "trace.json"});
    CHECK(ran["match"] == "default");
    CHECK(ran["verified"] == true);
    REQUIRE(ran["iterations"].size() == 3);
    CHECK(ran["iterations"][2]["time_ms"] > 0);
    CHECK(ran["iterations"][2]["shares"] == Json::array({1.0}));
    CHECK(rig.saved("out dir/y.npy")[9] == 1 + 2 + 3);
    CHECK(rig.saved("out dir/total.npy") == std::vector{5 + 1428 * 21 + 10});
    CHECK_FALSE(fs::exists(rig.path("out dir/x.npy")));
    CHECK_FALSE(fs::exists(rig.path("gputune.db")));
    CHECK_CONTAINS(read_file(rig.path("trace.json")), "kernel");

    CHECK(rig.on_one({"tune", "smooth.yaml", "--set", "BLOCK=96", "--no-verdict",
                      "--job-parameters-only"})["best"]["config"]["BLOCK"] == 96);
    ran = rig.on_one({"run", "smooth.yaml"});
    CHECK((ran["match"] == "exact" && ran["config"]["BLOCK"] == 96));
    ran = rig.on_one({"run", "smooth.yaml", "--set", "N=500"});
    CHECK((ran["match"] == "other_size" && ran["config"]["BLOCK"] == 96));

    SUBCASE("a nearest match that is wrong at this size gives way to the default") {
        rig.edit("smooth.yaml", "ceil(N / BLOCK)", "N // BLOCK");
        ran = rig.on_one({"run", "smooth.yaml", "--set", "N=128"});
        CHECK((ran["match"] == "default" && ran["config"]["BLOCK"] == 64));
    }
}

TEST_CASE("run fails on wrong output, and refuses bad flags before it starts") {
    const Rig rig;
    rig.edit("step.yaml", "x[i] + y[i]", "x[i] - y[i]");
    CHECK_CONTAINS(rig.refusal({"run", "step.yaml", "-o", "out"}, test_device(), 1), "y[0] is 1");
    CHECK_FALSE(fs::exists(rig.path("out/y.npy")));
    const Json failed = rig.json({"run", "step.yaml", "--device", test_device()}, 1);
    CHECK((failed["verified"] == false && failed["iterations"].empty() && failed["config"].is_object()));
    CHECK_CONTAINS(failed["reason"].get<std::string>(), "y[0] is 1");
    CHECK_CONTAINS(rig.refusal({"run", "step.yaml", "--iterations", "0"}, test_device(), 2), "--iterations");
    CHECK_CONTAINS(rig.refusal({"run", "step.yaml", "-o", "k.cu"}, test_device(), 2), "cannot save outputs");
    CHECK_CONTAINS(rig.refusal({"run", "step.yaml"}, "gpu", 2), "'gpu' is not a device");
    CHECK_CONTAINS(rig.refusal({"run", "step.yaml"}, ",cpu", 2), "lacks a device");
}
