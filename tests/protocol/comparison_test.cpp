#include "profiler/device/comparison.hpp"

#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <random>
#include <vector>

using namespace gputune;

TEST_CASE("the host's quick comparison finds just what the rule for one element finds") {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    const std::array oddities = {infinity, -infinity, std::nanf(""), 0.0F, 1e30F, 1.00005F, 1.001F};
    std::mt19937 random(1);
    int rounds_with_mismatches = 0;
    for (int round = 0; round < 200; ++round) {
        std::vector<float> actual(random() % 10000 + 1, 1);
        std::vector<float> expected = actual;
        for (auto changes = random() % 3; changes > 0; --changes) {
            const std::size_t index = random() % actual.size();
            (random() % 2 == 0 ? actual : expected)[index] = oddities.at(random() % oddities.size());
        }
        const Comparison comparison{.kind = Comparison::Kind::values,
                                    .type = Scalar::float32,
                                    .expected_type = Scalar::float32,
                                    .count = actual.size(),
                                    .actual = reinterpret_cast<const std::byte*>(actual.data()),
                                    .expected = reinterpret_cast<const std::byte*>(expected.data()),
                                    .relative = 1e-4};
        Difference slow;
        for (std::size_t index = 0; index < actual.size(); ++index) {
            compare_element(comparison, index, slow);
        }
        const Difference quick = compare_on_host(comparison, 0, actual.size());
        CHECK(quick.mismatches == slow.mismatches);
        CHECK(quick.first == slow.first);
        rounds_with_mismatches += slow.mismatches > 0 ? 1 : 0;
    }
    CHECK(rounds_with_mismatches > 50);
}
