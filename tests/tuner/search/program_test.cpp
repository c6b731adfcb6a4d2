#include "tests/support/sandbox.hpp"
#include "tests/tuner/search/rig.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <algorithm>

using namespace gputune;

namespace {

std::ptrdiff_t count_reused(const Json& tuned) {
    return std::ranges::count_if(tuned["trials"], [](const Json& trial) { return trial["reused"].get<bool>(); });
}

} // namespace

TEST_CASE("tune --replay names the best, repeats itself under one seed, and reuses its trials") {
    const Sandbox sandbox;
    sandbox.write("bowl.json", bowl_recording(bowl_time));
    const Json first = sandbox.json({"tune", "--replay", "bowl.json"});
    CHECK(config_from_json(first["best"]["config"]) == bowl_config(12, 4, 3, "b"));
    CHECK(first["trials"].back()["leader"] == first["best"]["config"]);
    CHECK(first["space"]["valid"] == 4096);
    CHECK(count_reused(first) == 0);
    CHECK(sandbox.json({"tune", "--replay", "bowl.json", "--db", "other.db"})["trials"] == first["trials"]);

    const Json second = sandbox.json({"tune", "--replay", "bowl.json"});
    CHECK(second["best"]["config"] == first["best"]["config"]);
    CHECK(std::ssize(second["trials"]) - count_reused(second) < 30);
}

TEST_CASE("a recording from another card starts warm from the store") {
    const Sandbox sandbox;
    sandbox.write("one.json", bowl_recording(bowl_time));
    sandbox.write("two.json", bowl_recording([](const Config& config) { return 3 * bowl_time(config); }, 1, "Other"));
    const std::vector<std::string> brief = {"tune", "--replay", "two.json", "--trials", "10"};
    static_cast<void>(sandbox.json({"tune", "--replay", "one.json"}));
    const Json warm = sandbox.json(brief);
    CHECK(count_reused(warm) == 0);
    CHECK(config_from_json(warm["best"]["config"]) == bowl_config(12, 4, 3, "b"));
}

TEST_CASE("a recording that was cut short is bad input") {
    const Sandbox sandbox;
    sandbox.write("cut.json", bowl_recording(bowl_time).substr(0, 5000));
    const Finished finished = sandbox.run({"tune", "--replay", "cut.json"});
    CHECK(finished.status == 2);
    CHECK_CONTAINS(finished.err, "cut.json: line 1, column 5000");
}

TEST_CASE("a recording that was left open is searched, with a word about it") {
    const Sandbox sandbox;
    const std::string whole = bowl_recording(bowl_time);
    sandbox.write("open.json", whole.substr(0, whole.size() - 2) + ",");
    for (const char* flag : {"--dry-run", "--trials=2"}) {
        const Finished finished = sandbox.run({"tune", "--replay", "open.json", flag});
        CHECK(finished.status == 0);
        CHECK_CONTAINS(finished.err, "has not finished");
    }
}
