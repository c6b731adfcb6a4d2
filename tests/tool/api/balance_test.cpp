#include <doctest/doctest.h>
#include <gputune/balance.hpp>

TEST_CASE("three calls balance a program's own loop") {
    gputune::Split split(2, 1000);
    CHECK(split.portion(1).first == 500);
    for (int iteration = 0; iteration < 3; ++iteration) {
        REQUIRE(split.report(
            {static_cast<double>(split.portion(0).count), 3.0 * static_cast<double>(split.portion(1).count)}));
    }
    CHECK(split.portion(0).count == 750);
    CHECK(split.portion(1).count == 250);

    CHECK(split.report({-1, 750}));
    CHECK(split.portion(1).count == 1000);
    CHECK_FALSE(split.report({0, 0}));
}

TEST_CASE("a balancer refuses what it cannot divide, and takes NULL") {
    CHECK_THROWS_AS(gputune::Split(0, 10), std::invalid_argument);
    CHECK_THROWS_AS(gputune::Split(2, 0), std::invalid_argument);
    CHECK_THROWS_AS(gputune::Split(2, 10).report({1}), std::invalid_argument);
    CHECK(gputune::Split(2, 10).portion(2).count == 0);
    CHECK(gputune_balance_portion(nullptr, 0).count == 0);
    CHECK(gputune_balance_report(nullptr, nullptr) == -1);
}
