#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <future>
#include <thread>

namespace gputune {
namespace {

void write_recording(const Sandbox& box, const std::string& name, int configurations) {
    std::string results;
    for (int index = 0; index < configurations; ++index) {
        results += fmt::format(
            R"({}{{"configuration":{{"A":{},"B":{}}},"times":{{"runtimes":[{}]}},"invalidity":"correct","correctness":1}})",
            index == 0 ? "" : ",", index / 50, index % 50, 1 + index * 37 % configurations);
    }
    box.write(name,
              fmt::format(R"({{"schema_version":"1.0.0","metadata":{{"timeunit":"milliseconds"}},"results":[{}]}})",
                          results));
}

std::int64_t configurations_in(const Sandbox& box) {
    const std::optional<Store> store = Store::open_to_read(box.path("gputune.db"));
    return store ? store->connection().integer("SELECT count(DISTINCT config) FROM trials").value() : 0;
}

TEST_CASE("16 tuners start on one new store, and all succeed") {
    const Sandbox box;
    std::vector<std::future<Finished>> tuners;
    for (int tuner = 0; tuner < 16; ++tuner) {
        const std::string name = fmt::format("space{}.json", tuner);
        write_recording(box, name, 30 + tuner);
        tuners.push_back(std::async(std::launch::async, [&box, name] {
            return box.run({"tune", "--replay", name, "--strategy", "exhaustive", "--json"});
        }));
    }
    std::size_t reported = 0;
    for (std::future<Finished>& tuner : tuners) {
        const Finished finished = tuner.get();
        REQUIRE_MESSAGE(finished.status == 0, finished.err);
        reported += Json::parse(finished.out)["trials"].size();
    }
    const Store store = Store::open_to_read(box.path("gputune.db")).value();
    CHECK(samples::rows_in(store, "trials") == reported);
    CHECK(samples::rows_in(store, "winners") == 16);
}

TEST_CASE("a tuner that is killed is resumed with every trial that it had finished") {
    const Sandbox box;
    write_recording(box, "space.json", 3000);
    const std::vector<std::string> tune = {"tune", "--replay", "space.json", "--strategy", "exhaustive"};
    const Descriptor quiet = memory_file();
    std::int64_t kept = 0;
    for (int kill = 0; kill < 3 && kept < 3000; ++kill) {
        Command command = box.command(tune);
        command.descriptors = {{1, quiet.get()}, {2, quiet.get()}};
        Process tuner(command);
        std::int64_t seen = 0;
        for (int waited_ms = 0; waited_ms < 60'000 && (seen = configurations_in(box)) == kept; ++waited_ms) {
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        tuner.send_signal(SIGKILL);
        tuner.wait();
        REQUIRE(seen > kept);
        kept = configurations_in(box);
        CHECK(kept >= seen);
    }
    const Json resumed = box.json(tune);
    CHECK(std::ranges::count_if(resumed["trials"], [](const Json& trial) { return trial["reused"] == true; }) >= kept);
    CHECK(resumed["best"]["time_ms"] == 1);
    CHECK(configurations_in(box) == 3000);
}

TEST_CASE("tune reports a junk store, and does not write over it") {
    const Sandbox box;
    write_recording(box, "space.json", 4);
    box.write("gputune.db", "my notes");
    const Finished finished = box.run({"tune", "--replay", "space.json"});
    CHECK(finished.status == 3);
    CHECK_CONTAINS(finished.err, "gputune.db");
    CHECK(read_file(box.path("gputune.db")) == "my notes");
}

} // namespace
} // namespace gputune
