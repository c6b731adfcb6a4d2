#include "tests/tuner/search/rig.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

using namespace gputune;

namespace {

Config numbered(std::int64_t number) {
    return {{"A", number}};
}

/// A device on which configuration A=k takes times[k].
Rig rig_of(const std::vector<double>& times) {
    return Rig([times](const Config& config) { return times.at(setting_of(config, "A")); });
}

Space numbers(int count) {
    return space_from({{"A", "range(" + std::to_string(count) + ")"}});
}

void make_fail(Trial& trial, Status status) {
    trial = {.config = trial.config, .status = status, .reason = "made to fail", .compile_ms = trial.compile_ms};
}

} // namespace

TEST_CASE("zero, NaN, a negative score and a failed launch never lead") {
    Rig rig = rig_of({1, 1, 1, 1, 5, 6});
    rig.tamper = [](const Visit& visit, Trial& trial) {
        const std::int64_t number = setting_of(visit.config, "A");
        if (number < 3) {
            trial.score = std::array{0.0, std::nan(""), -1.0}.at(number);
        } else if (number == 3) {
            make_fail(trial, Status::crash);
        }
    };
    CHECK(rig.run(numbers(6), {.strategy = Strategy::exhaustive}).best->config == numbered(4));
    for (const auto& [trial, progress] : rig.heard) {
        CHECK((trial.status == Status::ok) == (setting_of(trial.config, "A") >= 4));
        CHECK(progress.leader.value_or(numbered(4)) == numbered(4));
    }
}

TEST_CASE("when nothing works the search gives up, and says so") {
    Rig rig(bowl_time);
    rig.tamper = [](const Visit&, Trial& trial) { make_fail(trial, Status::compile); };
    const SearchResult result = rig.run(bowl_space(), {}, {.default_config = bowl_config(1, 1, 1, "a")});
    CHECK(!result.best);
    CHECK(!result.best->speedup);
    CHECK(result.stop == StopReason::nothing_works);
    CHECK(result.tried < 300);
}

TEST_CASE("a winner that fails its second verification gives way") {
    Rig rig = rig_of({1, 2, 3, 4});
    rig.tamper = [](const Visit& visit, Trial& trial) {
        if (visit.verify_again && setting_of(visit.config, "A") < 2) {
            make_fail(trial, Status::wrong);
        }
    };
    const SearchResult result = rig.run(numbers(4), {}, {.default_config = numbered(0)});
    CHECK(result.best->config == numbered(2));
    CHECK(!result.baseline);
    CHECK(result.ranking.size() == 2);
    CHECK(rig.heard.back().second.leader == numbered(2));
    CHECK(rig.visits.back().verify_again);

    CHECK(rig_of({1, 2, 3, 4}).run(numbers(4), {}, {.earlier = rig.new_trials()}).best->config == numbered(2));
}

TEST_CASE("a lucky first visit does not win the race") {
    Rig rig = rig_of({1, 1.3, 1.6, 2});
    rig.tamper = [](const Visit& visit, Trial& trial) {
        if (!visit.fresh && visit.config == numbered(2)) {
            trial.score = trial.time_ms = 0.5;
        }
    };
    CHECK(rig.run(numbers(4)).best->config == numbered(0));
}

TEST_CASE("the intervals hold the truth about as often as they claim") {
    int times_held = 0;
    int speedups_held = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
        Rig rig = rig_of({3, 1.5, 2});
        rig.noise = 0.03;
        rig.random.seed(seed);
        const SearchResult result =
            rig.run(numbers(3), {.strategy = Strategy::exhaustive}, {.default_config = numbered(0)});
        times_held += result.best->time_ms.low < 1.5 && 1.5 < result.best->time_ms.high ? 1 : 0;
        speedups_held += result.best->speedup->low < 2 && 2 < result.best->speedup->high ? 1 : 0;
        CHECK(result.best->speedup->high < 1.3 * result.best->speedup->low);
        CHECK(result.best->ties.empty());
    }
    CHECK(times_held >= 182);
    CHECK(speedups_held >= 182);
}

TEST_CASE("the speed-up is measured interleaved, so a drifting machine does not make it") {
    Rig rig = rig_of({2, 1});
    rig.tamper = [&](const Visit&, Trial& trial) { trial.score = trial.time_ms *= 1 + 0.01 * rig.visits.size(); };
    const Trial slow_day{.config = numbered(0), .samples_ms = {9, 9}, .time_ms = 9, .score = 9};
    const SearchResult result = rig.run(numbers(2), {}, {.default_config = numbered(0), .earlier = {slow_day}});
    CHECK(result.best->speedup->value == doctest::Approx(2).epsilon(0.02));
}

TEST_CASE("runners-up that were not raced stay comparable with the winner when the machine slows down") {
    Rig rig = rig_of({1, 1.1, 1.2, 1.3, 1.4, 1.5, 3});
    rig.tamper = [](const Visit& visit, Trial& trial) { trial.score = trial.time_ms *= visit.device ? 2 : 1; };
    const SearchResult result = rig.run(numbers(7));
    REQUIRE(result.ranking.size() == 7);
    CHECK(result.ranking[0].time_ms.value == doctest::Approx(2).epsilon(0.01));
    CHECK(result.ranking[5].time_ms.value == doctest::Approx(3).epsilon(0.01));
}

TEST_CASE("a tie is reported and keeps the earlier winner; a real gain replaces it") {
    const SearchResult tie = rig_of({1, 1.003, 2}).run(numbers(3), {}, {.earlier_winner = numbered(1)});
    CHECK(tie.best->config == numbered(1));
    CHECK(tie.kept_earlier_winner);
    REQUIRE(tie.best->ties.size() == 1);
    CHECK(tie.best->ties[0].config == numbered(0));

    const SearchResult gain = rig_of({1, 1.03, 2}).run(numbers(3), {}, {.earlier_winner = numbered(1)});
    CHECK(gain.best->config == numbered(0));
    CHECK(gain.best->ties.empty());
}

TEST_CASE("configurations of one identity are one arm, and the default stands for its own") {
    Rig rig = rig_of({1, 1, 1, 2});
    rig.tamper = [](const Visit& visit, Trial& trial) {
        trial.identity = setting_of(visit.config, "A") < 3 ? "x" : "y";
    };
    const SearchResult result = rig.run(numbers(4), {}, {.default_config = numbered(2)});
    CHECK(result.best->config == numbered(2));
    CHECK(result.best->speedup->high == 1);
    CHECK(result.ranking.size() == 2);
    CHECK(std::ranges::none_of(rig.visits,
                               [](const Visit& visit) { return visit.fresh && setting_of(visit.config, "A") < 2; }));
}

TEST_CASE("the score decides, and the time is reported beside it") {
    Rig rig = rig_of({1, 2, 3});
    rig.tamper = [](const Visit& visit, Trial& trial) { trial.score /= std::pow(10, setting_of(visit.config, "A")); };
    const SearchResult result = rig.run(numbers(3), {}, {.default_config = numbered(0)});
    CHECK(result.best->config == numbered(2));
    CHECK(result.best->time_ms.value == doctest::Approx(3).epsilon(0.01));
    CHECK(result.best->speedup->value == doctest::Approx(100.0 / 3).epsilon(0.01));
}

TEST_CASE("a default outside the space is timed all the same") {
    const SearchResult result = rig_of({2, 1, 4}).run(numbers(2), {}, {.default_config = numbered(2)});
    CHECK(result.baseline->config == numbered(2));
    CHECK(result.best->speedup->value == doctest::Approx(4).epsilon(0.01));
}

TEST_CASE("under random failures and noise, the winner is the last leader and has never failed") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        Rig rig(bowl_time);
        rig.random.seed(seed);
        rig.workers = 1 + seed % 7;
        rig.noise = 0.02 * (seed % 5);
        rig.tamper = [&](const Visit&, Trial& trial) {
            if (rig.random() % 10 == 0) {
                make_fail(trial, static_cast<Status>(1 + rig.random() % 5));
            }
        };
        const SearchOptions options{static_cast<Strategy>(seed % 4), 5 + seed / 2, std::nullopt, seed};
        const SearchResult result = rig.run(bowl_space(), options, {.default_config = bowl_config(1, 1, 1, "a")});
        CHECK(rig.launches.size() == *options.trials);
        const std::optional<Config> winner = result.best ? std::optional(result.best->config) : std::nullopt;
        CHECK(rig.heard.back().second.leader == winner);
        for (const auto& [trial, progress] : rig.heard) {
            CHECK((trial.status == Status::ok || trial.config != winner));
        }
    }
}
