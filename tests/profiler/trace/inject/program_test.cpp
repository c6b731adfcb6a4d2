// `profile -- PROGRAM` through the built program and the real injected library, on a mock of the driver and CUPTI.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <csignal>

using namespace gputune;

namespace {

Json mock_profile(const Sandbox& sandbox, const std::string& mode, int status = 0) {
    return sandbox.json({"profile", "--", MOCK_PROGRAM, mode}, status);
}

} // namespace

TEST_CASE("a program's kernels are listed by total time, with what would lift their occupancy") {
    const Sandbox sandbox;
    const Json kernels = mock_profile(sandbox, "")["kernels"];
    REQUIRE(kernels.size() == 2);
    CHECK(kernels[0]["name"] == "plain");
    const Json& blur = kernels[1];
    CHECK(blur["name"] == "void app::blur<float>(float*, int)");
    CHECK(blur["calls"] == 3);
    CHECK(blur["time_ms"] == 0.02);
    CHECK(blur["verdict"] == "unknown");
    CHECK(blur["grid"] == Json({100000, 1, 1}));
    CHECK(blur["registers"] == 32);
    CHECK(blur["occupancy"] == 0.5);
    CHECK(blur["better_block"]["threads"] == 64);
    CHECK(blur["better_block"]["occupancy"] == 1.0);

    const Finished text = sandbox.run({"profile", "--", MOCK_PROGRAM});
    CHECK_CONTAINS(text.out, "app::blur<float> ");
    CHECK_CONTAINS(text.out, "64 threads a block would give 100%");
    CHECK_CONTAINS(text.out, "idle for 3.00 us in 3 gaps");
    CHECK_CONTAINS(sandbox.run({"report"}).out, "blur");
}

TEST_CASE("the program keeps its streams, and -o keeps the profile out of them") {
    const Sandbox sandbox;
    const Command traced = sandbox.command({"profile", "--json", "-o", "out.json", "--", MOCK_PROGRAM, "streams"});
    Command piped = traced;
    piped.arguments.insert(piped.arguments.begin(), {"sh", "-c", R"(echo x | "$@")", "sh"});
    const Finished finished = run_command(piped);
    CHECK(finished.out == "read x\n");
    CHECK(finished.err == "a warning\n");
    CHECK(Json::parse(read_file(sandbox.path("out.json")))["kernels"].size() == 2);
}

TEST_CASE("a failure is passed on, with all that ran before it") {
    const Sandbox sandbox;
    for (const auto& [mode, status] : {std::pair("fails", 42), std::pair("crash", 128 + SIGSEGV),
                                       std::pair("killed", 128 + SIGKILL), std::pair("stopped", 128 + SIGTERM)}) {
        CAPTURE(std::string(mode));
        const Json profile = mock_profile(sandbox, mode, status);
        CHECK(profile["kernels"][1]["calls"] == 3);
        CHECK(profile["notes"].size() == (status == 128 + SIGKILL ? 1 : 0));
    }
}

TEST_CASE("children are added up, and GPUs are kept apart") {
    const Sandbox sandbox;
    const Json family = mock_profile(sandbox, "child");
    CHECK(family["processes"].size() == 2);
    CHECK(family["kernels"][1]["calls"] == 6);

    const Json gpus = mock_profile(sandbox, "gpus");
    CHECK(gpus["devices"].size() == 2);
    CHECK(gpus["kernels"][0]["device"] == "cuda:0");
    CHECK(gpus["kernels"][2]["device"] == "cuda:1");
}

TEST_CASE("--kernel filters the list, and --trace writes every launch") {
    const Sandbox sandbox;
    const Json profile = sandbox.json({"profile", "--kernel", "b(l|r)ur<", "--trace", "t.json", "--", MOCK_PROGRAM});
    CHECK(profile["kernels"].size() == 1);
    const Json events = Json::parse(read_file(sandbox.path("t.json")))["traceEvents"];
    CHECK(std::ranges::count(events, "X", [](const Json& event) { return event["ph"].get<std::string>(); }) == 4);
    CHECK_CONTAINS(sandbox.run({"profile", "--kernel", "nothing", "--", MOCK_PROGRAM}).err, "none of the 2 kernels");
}

TEST_CASE("a program that cannot be traced gets a message that says why") {
    const Sandbox sandbox;
    const auto refused = [&](const std::vector<std::string>& arguments, int status, const char* message) {
        const Finished finished = sandbox.run(arguments);
        CHECK_MESSAGE(finished.status == status, finished.err);
        CHECK_CONTAINS(finished.err, message);
    };
    refused({"profile", "--", "./absent"}, 2, "cannot run ./absent");
    refused({"profile", "--", "true"}, 1, "did not use CUDA");
    refused({"profile", "--", "sh", "-c", "exit 9"}, 9, "did not use CUDA");
    refused({"profile", "--", MOCK_PROGRAM, "held"}, 3, "already holds CUPTI");
    refused({"profile", "--", MOCK_PROGRAM, "taken"}, 1, "4 of 4 launches left no record");
    CHECK_CONTAINS(mock_profile(sandbox, "held", 3)["reason"].get<std::string>(), "already holds CUPTI");
    refused({"profile", "--"}, 2, "name a job");

    // These are found before the program runs.
    refused({"profile", "--kernel", "(", "--", "touch", "ran"}, 2, "regular expression");
    refused({"profile", "--trace", "absent/t.json", "--", "touch", "ran"}, 2, "cannot write");
    refused({"profile", "-o", "absent/out.txt", "--", "touch", "ran"}, 2, "cannot write");
    refused({"profile", "--set", "N=1", "--", "touch", "ran"}, 2, "--set");
    CHECK_FALSE(fs::exists(sandbox.path("ran")));
}
