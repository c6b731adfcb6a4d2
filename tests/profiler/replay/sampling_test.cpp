#include "profiler/device/sampling.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

using namespace gputune;

namespace {

/// A device whose launches take the given times, and the last one from then on.
struct Script {
    std::vector<double> times;
    std::vector<double> given;

    std::vector<double> sample(const Sampling& sampling) {
        return take_samples(sampling, [&](int count) {
            REQUIRE(count > 0);
            for (int launch = 0; launch < count; ++launch) {
                given.push_back(times[std::min(given.size(), times.size() - 1)]);
            }
            return std::vector(given.end() - count, given.end());
        });
    }
};

} // namespace

TEST_CASE("launches count only once they have settled") {
    CHECK(Script{{1.06, 1}}.sample({.max_samples = 5}) == std::vector<double>(5, 1));
    CHECK(Script{{4, 4, 4, 3, 1}}.sample({.max_samples = 8}) == std::vector<double>(8, 1));
    CHECK(Script{{0.9, 0.9, 1}}.sample({.max_samples = 8}) == std::vector<double>(8, 1));
}

TEST_CASE("a clear loser gets one launch, and a cold start is not taken for one") {
    Script loser{{10}};
    CHECK(loser.sample({.min_samples = 1, .cutoff_ms = 1}).size() == 1);
    CHECK(loser.given.size() == 1);
    CHECK(Script{{3.6, 3.6, 0.9}}.sample({.max_samples = 8, .cutoff_ms = 1}).back() == 0.9);
}

TEST_CASE("where several samples are asked for, one interrupted launch does not make a loser") {
    CHECK(Script{{28, 1}}.sample({.min_samples = 2, .budget_ms = 5, .cutoff_ms = 1.2}) == std::vector<double>(2, 1));
    Script loser{{28}};
    loser.sample({.min_samples = 2, .budget_ms = 5, .cutoff_ms = 1.2});
    CHECK(loser.given.size() == 2);
    Script crawler{{9000}};
    crawler.sample({.min_samples = 2, .budget_ms = 5, .cutoff_ms = 1.2});
    CHECK(crawler.given.size() == 1);
}

TEST_CASE("the budget limits the launches, but not below the minimum") {
    CHECK(Script{{10}}.sample({.min_samples = 3, .budget_ms = 1}).size() == 3);
    CHECK(Script{{10}}.sample({.min_samples = 3, .budget_ms = 100}).size() == 9);
    Script probe{{10}};
    probe.sample({.min_samples = 1, .budget_ms = 5});
    CHECK(probe.given.size() == 1);
}

TEST_CASE("whatever the times, the samples are the last launches, and there are some but not too many") {
    std::mt19937 random(1);
    for (int round = 0; round < 2000; ++round) {
        Script script{std::vector<double>(200)};
        std::ranges::generate(script.times, [&] { return random() % 7 == 0 ? 0 : 0.1 * (1 + random() % 50); });
        const int least = static_cast<int>(1 + random() % 5);
        const Sampling sampling{least, least + static_cast<int>(random() % 20), 1.0 * (random() % 60)};
        const std::vector<double> samples = script.sample(sampling);
        REQUIRE(std::ssize(samples) >= sampling.min_samples);
        REQUIRE(std::ssize(samples) <= sampling.max_samples);
        REQUIRE(std::equal(samples.rbegin(), samples.rend(), script.given.rbegin()));
    }
}
