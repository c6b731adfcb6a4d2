#include "tuner/engine/compare/result.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace gputune::gate {
namespace {

constexpr double usual_threshold = 0.03;

struct Machine {
    double ratio = 1;       ///< The truth.
    double noise = 0.02;    ///< Of each visit, on a log scale.
    double spike_share = 0; ///< Of visits that another process makes up to ten times longer.
    std::size_t rounds = 200;
};

/// Looks after every round, which is what a test of a fixed size could not bear.
Outcome simulate(const Machine& machine, std::mt19937& random) {
    std::normal_distribution<double> normal;
    std::uniform_real_distribution<double> uniform;
    const auto visit = [&] {
        return std::exp(machine.noise * normal(random)) *
               (uniform(random) < machine.spike_share ? 1 + 9 * uniform(random) : 1);
    };
    std::vector<double> ratios;
    while (true) {
        const double now = machine.ratio * visit();
        ratios.push_back(now / visit());
        if (const auto outcome = decide(ratios, usual_threshold, ratios.size() == machine.rounds)) {
            return *outcome;
        }
    }
}

std::map<Outcome, int> tally(const Machine& machine, int runs = 100) {
    std::mt19937 random(7);
    std::map<Outcome, int> counts;
    for (int run = 0; run < runs; ++run) {
        ++counts[simulate(machine, random)];
    }
    return counts;
}

TEST_CASE("the same code passes although each run drifts by 2%") {
    CHECK(tally({.ratio = 1})[Outcome::same] == 100);
    CHECK(tally({.ratio = 1, .spike_share = 0.1, .rounds = 600})[Outcome::same] == 100);
}

TEST_CASE("a slowdown of 10% is caught, spikes or not") {
    CHECK(tally({.ratio = 1.1})[Outcome::slower] == 100);
    CHECK(tally({.ratio = 1.1, .spike_share = 0.2})[Outcome::slower] == 100);
}

TEST_CASE("a speed-up is called faster") {
    CHECK(tally({.ratio = 0.9})[Outcome::faster] == 100);
    CHECK(tally({.ratio = 0.5, .noise = 0.3})[Outcome::faster] == 100);
}

TEST_CASE("heavy noise is inconclusive, and neither an alarm nor a pass") {
    CHECK(tally({.ratio = 1, .noise = 1, .rounds = 60})[Outcome::inconclusive] >= 99);
    CHECK(tally({.ratio = 1.1, .noise = 1, .rounds = 60})[Outcome::inconclusive] >= 99);
}

TEST_CASE("looking after every round does not inflate the error where it is likeliest") {
    // At the threshold itself either answer is an error. A 99.9% test of a fixed size errs here about 10 times.
    CHECK(tally({.ratio = 1 + usual_threshold, .rounds = 150}, 1000)[Outcome::inconclusive] >= 997);
}

TEST_CASE("thirteen rounds are the fewest that decide") {
    CHECK(!decide(std::vector(12, 2.0), usual_threshold, false));
    CHECK(decide(std::vector(12, 2.0), usual_threshold, true) == Outcome::inconclusive);
    CHECK(decide(std::vector(13, 2.0), usual_threshold, false) == Outcome::slower);
    CHECK(decide(std::vector(13, 1.0), usual_threshold, false) == Outcome::same);
    CHECK(decide(std::vector(13, 1.02), usual_threshold, false) == Outcome::same);
    CHECK(decide(std::vector(13, 0.5), usual_threshold, false) == Outcome::faster);
    CHECK(decide({}, usual_threshold, true) == Outcome::inconclusive);
}

TEST_CASE("the interval holds the median, ignores order, and turns over with the two sides") {
    std::mt19937 random(11);
    for (int run = 0; run < 200; ++run) {
        std::vector<double> ratios(13 + random() % 300);
        std::ranges::generate(ratios, [&] { return std::lognormal_distribution<double>(0.1, 0.5)(random); });
        const Interval interval = interval_of(ratios);
        REQUIRE(interval.low <= interval.value);
        REQUIRE(interval.value <= interval.high);
        std::ranges::shuffle(ratios, random);
        std::ranges::transform(ratios, ratios.begin(), [](double ratio) { return 1 / ratio; });
        const Interval turned = interval_of(ratios);
        REQUIRE(turned.low == 1 / interval.high);
        REQUIRE(turned.high == 1 / interval.low);
    }
}

} // namespace
} // namespace gputune::gate
