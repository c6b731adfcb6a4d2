#include "tuner/bandit/bandit.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <random>

using namespace gputune;

namespace {

/// The time of 1,000 launches beyond one of each arm, over that of always using the best.
double regret(const std::vector<double>& costs, double noise, double disturbed_share, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> scatter(0, noise);
    std::bernoulli_distribution disturbed(disturbed_share);
    Bandit bandit(costs.size());
    double total = -std::accumulate(costs.begin(), costs.end(), 0.0);
    for (int launch = 0; launch < 1000; ++launch) {
        const std::size_t arm = *bandit.choose();
        total += costs[arm];
        bandit.report(arm, costs[arm] * std::exp(scatter(random)) * (disturbed(random) ? 3 : 1));
    }
    return total / (1000.0 - static_cast<double>(costs.size()));
}

/// The best is 1, in the middle.
std::vector<double> valley(double steepness) {
    std::vector<double> costs(32);
    for (int arm = 0; arm < 32; ++arm) {
        costs[arm] = 1 + steepness * std::abs(arm - 11);
    }
    return costs;
}

} // namespace

TEST_CASE("every arm is offered once before any is repeated, even with reports outstanding") {
    Bandit bandit(3);
    CHECK(bandit.choose() == 0U);
    CHECK(bandit.choose() == 1U);
    CHECK(bandit.choose() == 2U);
    CHECK(!bandit.best());
    bandit.report(1, 2.0);
    CHECK(bandit.best() == 1U);
    CHECK(bandit.cost(1) == doctest::Approx(2.0));
}

TEST_CASE("a thousand launches cost within 5% of always using the best arm") {
    for (const double steepness : {0.005, 0.03, 0.3}) {
        for (const double noise : {0.001, 0.02, 0.05}) {
            for (const double disturbed_share : {0.0, 0.02}) {
                double sum = 0;
                for (unsigned seed = 0; seed < 10; ++seed) {
                    sum += regret(valley(steepness), noise, disturbed_share, seed);
                }
                INFO(steepness, " ", noise, " ", disturbed_share);
                CHECK(sum / 10 < 1.05);
            }
        }
    }
}

TEST_CASE("the best arm recovers from a slow first launch") {
    Bandit bandit(4);
    const std::vector<double> costs = {1.0, 1.2, 1.3, 1.5};
    for (int launch = 0; launch < 400; ++launch) {
        const std::size_t arm = *bandit.choose();
        bandit.report(arm, launch == 0 ? 50 : costs[arm]);
    }
    CHECK(bandit.best() == 0U);
    CHECK(bandit.cost(0) == doctest::Approx(1.0));
}

TEST_CASE("zero, NaN, infinity and a negative cost never win") {
    Bandit bandit(5);
    const std::vector<double> costs = {0, NAN, INFINITY, -1, 7};
    for (int launch = 0; launch < 20; ++launch) {
        const std::size_t arm = *bandit.choose();
        CHECK((launch < 5 || arm == 4));
        bandit.report(arm, costs[arm]);
    }
    CHECK(bandit.best() == 4U);
    bandit.retire(4);
    CHECK(!bandit.choose());
    CHECK(!bandit.best());
}

TEST_CASE("a restored bandit knows what the saved one knew") {
    Bandit saved(3, {.robust = false});
    for (const double cost : {2.0, 2.1, 1.9, 2.05}) {
        saved.report(0, cost);
        saved.report(1, cost / 2);
    }
    saved.retire(2);
    Bandit restored(3, {.robust = false});
    for (std::size_t arm = 0; arm < 3; ++arm) {
        restored.restore(arm, saved.arms()[arm]);
    }
    CHECK(restored.choose() == 1U);
    CHECK(restored.noise() == doctest::Approx(saved.noise()));

    restored.restore(1, {.count = 3, .mean = NAN});
    CHECK(restored.best() == 0U);
}

TEST_CASE("a challenger is named only while it could be faster") {
    Bandit bandit(3, {.robust = false});
    for (const double wobble : {0.98, 1.02, 0.99, 1.01}) {
        bandit.report(0, wobble);
        bandit.report(1, 1.005 * wobble);
        bandit.report(2, 1.5 * wobble);
    }
    CHECK(bandit.challenger(0.001) == 1U);
    CHECK(!bandit.challenger(0.05));
    bandit.retire(1);
    CHECK(!bandit.challenger(0.001));
}
