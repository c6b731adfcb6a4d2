#include "profiler/base/error.hpp"
#include "profiler/base/statistics.hpp"
#include "tests/tuner/search/rig.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <utility>

using namespace gputune;

namespace {

const Config bottom = bowl_config(12, 4, 3, "b");

std::vector<Config> visited(const Rig& rig) {
    std::vector<Config> configs(rig.visits.size());
    std::ranges::transform(rig.visits, configs.begin(), &Visit::config);
    return configs;
}

double median_trials_to_bottom(const SearchProblem& problem, std::size_t workers = 1) {
    std::vector<double> counts;
    for (std::uint64_t seed = 1; seed <= 9; ++seed) {
        Rig rig(bowl_time);
        rig.workers = workers;
        rig.run(bowl_space(), {.trials = 80 + 4 * workers, .seed = seed}, problem);
        counts.push_back(static_cast<double>(rig.tried_until_led_by(bottom)));
    }
    return median(counts);
}

History history_of(const std::function<double(const Config&)>& time_of) {
    Rig rig(time_of);
    rig.run(bowl_space(), {.trials = 100, .seed = 99});
    return rig.new_trials();
}

} // namespace

TEST_CASE("with no limit, the search finds the best of 4,096 and stops by itself") {
    for (std::uint64_t seed = 1; seed <= 3; ++seed) {
        Rig rig(bowl_time);
        const SearchResult result = rig.run(bowl_space(), {.seed = seed});
        CHECK(result.best->config == bottom);
        CHECK(result.stop == StopReason::converged);
        CHECK(result.tried == rig.launches.size());
        CHECK(result.tried < 180);
        CHECK(rig.heard.back().second.leader == bottom);
        CHECK(rig.heard.back().second.fraction == 1);
        CHECK(std::ranges::is_sorted(rig.heard, {}, [](const auto& heard) { return heard.second.fraction; }));
    }
}

TEST_CASE("the seed fixes the run, and the names of parameters play no part") {
    const auto run = [](const std::string& first, const std::string& second, std::uint64_t seed) {
        Rig rig([&](const Config& config) {
            return 1 + std::abs(setting_of(config, first) - 96) / 100.0 +
                   std::abs(setting_of(config, second) - 3) / 5.0;
        });
        rig.run(space_from({{first, "range(32, 1025, 32)"}, {second, "range(1, 20)"}}), {.trials = 25, .seed = seed});
        std::vector<std::pair<Value, Value>> values;
        for (const Config& config : visited(rig)) {
            values.emplace_back(config[0].value, config[1].value);
        }
        return values;
    };
    CHECK(run("block_size_x", "tile_size", 1) == run("q", "p", 1));
    CHECK(run("q", "p", 1) != run("q", "p", 2));
}

TEST_CASE("limits on trials count distinct configurations, and one larger than the space ends cleanly") {
    for (const Strategy strategy : {Strategy::ucb, Strategy::random, Strategy::exhaustive, Strategy::ucb1}) {
        for (const std::size_t workers : {1, 5}) {
            Rig limited(bowl_time);
            limited.workers = workers;
            CHECK(limited.run(bowl_space(), {.strategy = strategy, .trials = 7}).stop == StopReason::trials);
            CHECK(limited.launches.size() == 7);

            Rig whole(bowl_time);
            whole.workers = workers;
            const Space twelve =
                space_from({{"X", "[3, 6, 12]"}, {"Y", "[2, 4]"}, {"Z", "[3]"}, {"MODE", "['a', 'b']"}});
            const SearchResult result = whole.run(twelve, {.strategy = strategy, .trials = 1000});
            CHECK(result.stop == StopReason::exhausted);
            CHECK(whole.launches.size() == 12);
            CHECK(result.best->config == bottom);
        }
    }
    CHECK_THROWS_AS(Rig(bowl_time).run(bowl_space(), {.trials = 0}), InputError);
    CHECK_THROWS_AS(Rig(bowl_time).run(bowl_space(), {.budget_ms = NAN}), InputError);
}

TEST_CASE("a budget holds the race too, and the shortest still gives a verified answer") {
    Rig rig(bowl_time);
    rig.workers = 4;
    const SearchResult result = rig.run(bowl_space(), {.budget_ms = 3000});
    CHECK(result.stop == StopReason::budget);
    CHECK(result.elapsed_ms > 2400);
    CHECK(result.elapsed_ms < 3100);

    Rig hurried(bowl_time);
    const Config usual = bowl_config(1, 1, 1, "a");
    CHECK(hurried.run(bowl_space(), {.budget_ms = 1}, {.default_config = usual}).best->config == usual);
    CHECK(hurried.visits.back().verify_again);
}

TEST_CASE("a space of one configuration, or of no parameters, is timed and named") {
    const auto flat = [](const Config&) { return 1.0; };
    CHECK(Rig(flat).run(space_from({{"A", "[1]"}})).best->config == Config{{"A", 1}});
    CHECK(Rig(flat).run(space_from({}), {}, {.default_config = Config{}}).best->speedup->value == 1);
}

TEST_CASE("a product of 10^12 is searched without being listed") {
    std::vector<std::pair<std::string, std::string>> lists;
    for (const char name : std::string("abcdefghjklm")) {
        lists.emplace_back(std::string(1, name), "range(1, 11)");
    }
    const Space space = space_from(lists, {"a + b <= 16"});
    REQUIRE(!space.listed());
    const auto time_of = [](const Config& config) {
        CHECK(setting_of(config, "a") + setting_of(config, "b") <= 16);
        return 1 + std::abs(setting_of(config, "a") - 7) * 0.2 + std::abs(setting_of(config, "d") - 2) * 0.2 +
               std::abs(setting_of(config, "k") - 9) * 0.2;
    };
    CHECK(Rig(time_of).run(space, {.trials = 120}).best->time_ms.value < 1.05);
}

TEST_CASE("a sampled space can be used up") {
    const Space space = space_from({{"A", "range(6)"}, {"B", "range(6)"}}, {"A != B"}, {.rows = 4});
    REQUIRE(!space.listed());
    for (const Strategy strategy : {Strategy::ucb, Strategy::exhaustive}) {
        Rig rig([](const Config& config) { return 1.0 + setting_of(config, "A"); });
        CHECK(rig.run(space, {.strategy = strategy, .trials = 100}).tried == 30);
    }
}

TEST_CASE("a pool is kept busy, and wastes few trials") {
    Rig rig(bowl_time);
    rig.workers = 8;
    const SearchResult result = rig.run(bowl_space(), {.trials = 160});
    CHECK(rig.most_pending == 8);
    CHECK(result.elapsed_ms < 1.2 * 160 * rig.compile_ms / 8);
    CHECK(median_trials_to_bottom({}, 8) < 2 * median_trials_to_bottom({}));
}

TEST_CASE("losers get one launch each where launches are dear") {
    Rig rig([](const Config& config) { return 100 * bowl_time(config); });
    rig.run(bowl_space(), {.trials = 60});
    CHECK(std::ranges::count_if(rig.launches, [](const auto& pair) { return pair.second == 1; }) > 45);
}

TEST_CASE("a finished search is reused whole, and an unfinished one goes on") {
    for (const std::size_t workers : {1, 6}) {
        Rig first(bowl_time);
        first.workers = workers;
        const SearchResult before = first.run(bowl_space());
        Rig second(bowl_time);
        second.workers = workers;
        const SearchResult after = second.run(bowl_space(), {.seed = 5},
                                              {.earlier = first.new_trials(), .earlier_winner = before.best->config});
        CHECK(after.tried == before.tried);
        CHECK(after.best->config == before.best->config);
        CHECK(std::ranges::all_of(second.visits, &Visit::fresh));
        CHECK(second.heard.front().first.reused);
        CHECK(second.heard.front().first.launches == 0);
    }
    Rig first(bowl_time);
    first.run(bowl_space(), {.trials = 10});
    Rig second(bowl_time);
    CHECK(second.run(bowl_space(), {.trials = 15}, {.earlier = first.new_trials()}).tried == 15);
    CHECK(std::ranges::count(second.visits, false, &Visit::fresh) == 5);
}

TEST_CASE("an earlier trial that the space no longer allows cannot win") {
    Rig first(bowl_time);
    first.run(bowl_space());
    const Space narrowed =
        space_from({{"X", "range(1, 17)"}, {"Y", "[2, 4]"}, {"Z", "[3]"}, {"MODE", "['b']"}}, {"X < 12"});
    const SearchResult result =
        Rig(bowl_time).run(narrowed, {}, {.earlier = first.new_trials(), .earlier_winner = bottom});
    CHECK(result.best->config == bowl_config(11, 4, 3, "b"));
}

TEST_CASE("a related history helps, and a misleading one does little harm") {
    const double cold = median_trials_to_bottom({});
    const History similar = history_of(
        [](const Config& config) { return 7 * bowl_time(config) * (setting_of(config, "Y") == 2 ? 0.8 : 1); });
    const History opposite = history_of([](const Config& config) { return 1 / bowl_time(config); });
    CHECK(median_trials_to_bottom({.histories = {similar}}) < cold / 2);
    CHECK(median_trials_to_bottom({.histories = {opposite}}) < cold * 1.5);
}

TEST_CASE("a history from another version of the source may lack parameters, and have others") {
    History history = history_of(bowl_time);
    for (Trial& trial : history) {
        trial.config.back() = {"GONE", 1};
    }
    Rig rig(bowl_time);
    rig.run(bowl_space(), {.trials = 9}, {.histories = {{}, {Trial{.config = {{"ALIEN", 1}}, .score = 1}}, history}});
    CHECK(rig.launches.contains(to_string(bowl_config(12, 4, 3, "a"))));
}

TEST_CASE("the bias of each device is taken out, and the race runs on the first") {
    Rig rig(bowl_time);
    rig.workers = 3;
    rig.device_speeds = {1, 0.8, 1.25};
    const SearchResult result = rig.run(bowl_space(), {}, {.devices = 3});
    CHECK(result.best->config == bottom);
    CHECK(result.best->time_ms.value == doctest::Approx(1).epsilon(0.01));
    CHECK(result.device_bias.at(1).value() == doctest::Approx(0.8).epsilon(0.01));
    for (const Candidate& candidate : result.ranking) {
        CHECK(candidate.time_ms.value == doctest::Approx(bowl_time(candidate.config)).epsilon(0.02));
    }
}

TEST_CASE("devices are compared even when the space is used up at once") {
    Rig rig(bowl_time);
    rig.workers = 8;
    rig.device_speeds = {1, 0.5};
    const Space space = space_from({{"X", "[10, 11, 12]"}, {"Y", "[4]"}, {"Z", "[3]"}, {"MODE", "['b']"}});
    CHECK(rig.run(space, {.trials = 3}, {.devices = 2}).device_bias.at(1).value() ==
          doctest::Approx(0.5).epsilon(0.01));
}

TEST_CASE("one disturbed visit does not skew a device's bias") {
    for (const std::size_t disturbed : {0, 1}) {
        Rig rig(bowl_time);
        rig.device_speeds = {1, 1};
        bool done = false;
        rig.tamper = [&](const Visit& visit, Trial& trial) {
            if (visit.device == disturbed && !std::exchange(done, true)) {
                trial.score = trial.time_ms *= 1.7;
            }
        };
        const SearchResult result = rig.run(bowl_space(), {.trials = 2}, {.devices = 2});
        CHECK(result.device_bias.at(1).value() == doctest::Approx(1).epsilon(0.01));
    }
}

TEST_CASE("a history that arrives during the search is used") {
    History history = history_of(bowl_time);
    const double cold = median_trials_to_bottom({});
    CHECK(median_trials_to_bottom({.more_histories = [&] { return std::vector<History>(1, history); }}) < 0.75 * cold);
}

TEST_CASE("what the evaluator throws passes through") {
    Rig rig(bowl_time);
    rig.tamper = [&](const Visit&, Trial&) {
        if (rig.visits.size() == 5) {
            throw Interrupted("interrupted");
        }
    };
    CHECK_THROWS_AS(rig.run(bowl_space()), Interrupted);
    CHECK(rig.heard.size() == 5);
}

TEST_CASE("the registers of the compiles so far steer the search away from tiles that would spill") {
    const Space space = space_from({{"X", "range(1, 33)"}, {"Y", "range(1, 33)"}, {"Z", "range(1, 9)"}});
    const auto wanted = [](const Config& config) { return 16 + 2 * setting_of(config, "X") * setting_of(config, "Y"); };
    const auto spills_tried = [&](bool reported) {
        std::ptrdiff_t spilled = 0;
        for (std::uint64_t seed = 1; seed <= 80; ++seed) {
            Rig rig([&](const Config& config) {
                const auto tile = static_cast<double>(wanted(config));
                return (1 + 40 / tile) * (tile > 255 ? tile / 200 : 1) *
                       (1 + 0.03 * std::abs(setting_of(config, "Z") - 3));
            });
            rig.tamper = [&](const Visit& visit, Trial& trial) {
                const std::int64_t over = std::max<std::int64_t>(wanted(visit.config) - 255, 0);
                Resources& used = trial.steps.emplace_back().resources;
                used.registers = reported ? static_cast<int>(wanted(visit.config) - over) : 0;
                used.local_bytes = used.spill_bytes = 4 * over;
            };
            rig.run(space, {.trials = 30, .seed = seed});
            spilled += std::ranges::count_if(
                rig.visits, [&](const Visit& visit) { return !visit.fresh && wanted(visit.config) > 400; });
        }
        return spilled;
    };
    CHECK(spills_tried(true) < 0.9 * spills_tried(false));
}
