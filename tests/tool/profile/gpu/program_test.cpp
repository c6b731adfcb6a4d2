// `profile -- PROGRAM` on a real CUDA program.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <csignal>

using namespace gputune;

namespace {

Json traced(std::vector<std::string> flags, const std::string& mode = "", int status = 0) {
    static const Sandbox sandbox;
    if (!fs::exists(sandbox.path("program"))) {
        const Finished built =
            run_command({{"nvcc", "-arch=native", test_data("profile/program.cu"), "-o", sandbox.path("program")}});
        REQUIRE_MESSAGE(built.status == 0, built.err);
    }
    flags.insert(flags.begin(), "profile");
    flags.insert(flags.end(), {"--", "./program", mode});
    return sandbox.json(flags, status);
}

Json kernel_named(const Json& profile, const std::string& part) {
    for (const Json& kernel : profile["kernels"]) {
        if (kernel["name"].get<std::string>().find(part) != std::string::npos) {
            return kernel;
        }
    }
    FAIL("no ", part, " in ", profile.dump());
    return {};
}

} // namespace

TEST_CASE("launches, graphs, threads, copies and overlap are all seen") {
    const Json profile = traced({});
    CHECK(kernel_named(profile, "app::increment<float>")["calls"] == 10);
    CHECK(kernel_named(profile, "in_graph")["calls"] == 6);
    const Json chain = kernel_named(profile, "chain");
    CHECK(chain["calls"] == 7);
    CHECK(chain["grid"] == Json({16384, 1, 1}));
    CHECK(chain["better_block"]["occupancy"] == 1.0);
    CHECK(profile["copies"].size() == 2);
    CHECK(profile["devices"][0]["overlapped_ms"] > 0);
    CHECK(profile["notes"] == Json::array());
}

TEST_CASE("a child that leaves by _exit, a reset and a crash lose nothing") {
    CHECK(kernel_named(traced({}, "fork"), "increment")["calls"] == 20);
    CHECK(kernel_named(traced({}, "reset"), "increment")["calls"] == 20);
    CHECK(kernel_named(traced({}, "abort", 128 + SIGABRT), "increment<double>")["calls"] == 1);
    CHECK(kernel_named(traced({}, "stray", 7), "increment")["calls"] == 10);
}

TEST_CASE("counters give verdicts, or the reason for none, and leave the program's results alone") {
    // The program itself fails unless it finds that each increment happened once.
    const Json profile = traced({"--counters"});
    const Json increment = kernel_named(profile, "increment");
    CHECK(increment["calls"] == 10);
    CHECK(kernel_named(profile, "in_graph")["calls"] == 6);
    if (increment["evidence"] != "counters") {
        CHECK_CONTAINS(profile["notes"].dump(), "no hardware counters");
        return;
    }
    CHECK(increment["flops"] == 1 << 25);
    CHECK(increment["verdict"] == "memory");
    CHECK(kernel_named(profile, "chain")["verdict"] == "compute");
    CHECK(profile["notes"] == Json::array());
}
