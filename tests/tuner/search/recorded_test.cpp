#include "profiler/replay/replay.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/tuner/search/rig.hpp"
#include "tuner/search/encoder.hpp"

#include <doctest/doctest.h>

#include <set>

using namespace gputune;

namespace {

/// Each visit of a search that stops by itself, with its launches.
std::vector<std::pair<std::string, int>> visits_of(const std::string& file) {
    const Sandbox sandbox;
    const Recording recording = read_recording(sandbox.write("bowl.json", file));
    Replay replay(recording);
    std::vector<std::pair<std::string, int>> visits;
    search(Space(recording.configs()), replay, {}, {},
           [&](const Trial& trial, const Progress&) { visits.emplace_back(to_string(trial.config), trial.launches); });
    return visits;
}

std::vector<std::size_t> guess_for(const Space& space) {
    std::mt19937_64 random;
    return searching::guess_block_parameters(space, space.sample(1024, random));
}

} // namespace

TEST_CASE("neither the order of rows nor the times of unvisited configurations change a replay") {
    const auto visits = visits_of(bowl_recording(bowl_time, 1));
    CHECK(visits_of(bowl_recording(bowl_time, 2)) == visits);

    std::set<std::string> seen;
    for (const auto& [config, launches] : visits) {
        seen.insert(config);
    }
    REQUIRE(seen.size() < 200);
    const auto others_fast = [&](const Config& config) {
        return seen.contains(to_string(config)) ? bowl_time(config) : 0.01;
    };
    CHECK(visits_of(bowl_recording(others_fast, 1)) == visits);
}

TEST_CASE("a block's sides are known by the limit that cuts their product") {
    const std::vector<std::pair<std::string, std::string>> lists = {
        {"P", "[1, 2, 4]"}, {"Q", "[16, 32, 64, 128]"}, {"R", "[1, 4, 16, 32]"}};
    CHECK(guess_for(space_from(lists, {"Q * R <= 1024"})) == std::vector<std::size_t>{1, 2});
    CHECK(guess_for(space_from(lists)).empty());
    CHECK(guess_for(space_from({{"P", "[1, 2]"}, {"Q", "range(32, 1000, 32)"}})) == std::vector<std::size_t>{1});
}
