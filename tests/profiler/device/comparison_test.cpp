#include "profiler/device/comparison.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>
#include <vector>

using namespace gputune;

namespace {

constexpr unsigned scalar_types = static_cast<unsigned>(Scalar::float64) + 1;

/// Elements of one type, set by their bits.
struct Array {
    Scalar type;
    std::vector<std::uint64_t> storage;

    Array(Scalar element_type, std::size_t count) : type(element_type), storage(count) {
        for (std::size_t index = 0; index < count; ++index) {
            set(index, one());
        }
    }
    std::byte* data() { return reinterpret_cast<std::byte*>(storage.data()); }
    void set(std::size_t index, std::uint64_t bits) {
        std::memcpy(data() + index * size_of(type), &bits, size_of(type));
    }
    void poison(std::size_t index, std::uint8_t value) { set(index, value * 0x0101010101010101U); }

    [[nodiscard]] std::uint64_t one() const {
        constexpr std::array<std::uint64_t, 4> floats = {0x3c00, 0x3f80, 0x3f800000, 0x3ff0000000000000};
        return is_floating(type) ? floats.at(static_cast<unsigned>(type) - static_cast<unsigned>(Scalar::half)) : 1;
    }
    /// Of a float: a near miss, an infinity, a NaN, a negative zero, or anything.
    [[nodiscard]] std::uint64_t oddity(std::mt19937_64& random) const {
        const std::uint64_t sign = std::uint64_t{1} << (8 * size_of(type) - 1);
        const std::uint64_t infinity = one() | sign >> 1U;
        return std::array{one() + 1, infinity, infinity | sign, infinity + 1, sign, sign + 1, random()}.at(random() %
                                                                                                           7);
    }
};

void check_against_the_rule(const Comparison& comparison, int& rounds_with_mismatches) {
    Difference slow;
    for (std::size_t index = 0; index < comparison.count; ++index) {
        compare_element(comparison, index, slow);
    }
    const Difference quick = compare_on_host(comparison, 0, comparison.count);
    CHECK(quick.first == slow.first);
    CHECK((quick.mismatches > 0) == (slow.mismatches > 0));
    CHECK((quick.mismatches == slow.mismatches || comparison.kind == Comparison::Kind::bytes));
    CHECK(quick.totals.summed == slow.totals.summed);
    CHECK(quick.totals.changed == slow.totals.changed);
    CHECK(quick.totals.nans == slow.totals.nans);
    CHECK(quick.totals.integer_sum == slow.totals.integer_sum);
    if (const double squares = slow.totals.sum_of_squares; std::isfinite(squares)) {
        CHECK(std::fabs(quick.totals.sum - slow.totals.sum) <= 1e-12 * std::sqrt(squares));
        CHECK(quick.totals.sum_of_squares == doctest::Approx(squares).epsilon(1e-12));
    }
    for (int kind = 0; slow.mismatches == 0 && kind < tally::sum_count; ++kind) {
        CHECK(quick.errors.sums[kind] == doctest::Approx(slow.errors.sums[kind]));
    }
    for (int kind = 0; slow.mismatches == 0 && kind < tally::maximum_count; ++kind) {
        CHECK(quick.errors.largest(kind) == doctest::Approx(slow.errors.largest(kind)));
    }
    rounds_with_mismatches += slow.mismatches > 0 ? 1 : 0;
}

} // namespace

TEST_CASE("the host's quick comparison finds just what the rule for one element finds, for every pair of types") {
    std::mt19937_64 random(1);
    constexpr int rounds = 3000;
    std::array<int, 3> with_mismatches{};
    for (int round = 0; round < rounds; ++round) {
        CAPTURE(round);
        const std::size_t count = random() % 1600 + 1;
        Array actual(static_cast<Scalar>(random() % scalar_types), count);
        Array expected(random() % 2 == 0 ? actual.type : static_cast<Scalar>(random() % scalar_types), count);
        for (auto changes = random() % 3; changes > 0; --changes) {
            const std::size_t index = random() % count;
            const auto sides = random() % 3;
            const std::uint64_t bits = (sides == 0 ? actual : expected).oddity(random);
            actual.set(index, sides != 1 ? bits : actual.one());
            expected.set(index, sides != 0 ? bits + random() % 2 : expected.one());
        }
        Array fill = actual;
        fill.set(random() % count, 0);
        Array again = expected;
        const bool has_unwritten = random() % 3 == 0;
        if (has_unwritten) {
            const std::size_t index = random() % count;
            expected.poison(index, reference_poison);
            again.poison(index, other_poison);
            actual.poison(index, random() % 2 == 0 ? reference_poison : other_poison);
        }
        const Comparison values{.kind = Comparison::Kind::values,
                                .type = actual.type,
                                .expected_type = expected.type,
                                .poison = other_poison,
                                .count = count,
                                .actual = actual.data(),
                                .expected = expected.data(),
                                .expected_again = has_unwritten ? again.data() : nullptr,
                                .fill = random() % 2 == 0 ? fill.data() : nullptr,
                                .allowance = random() % 2 == 0 ? Allowance{}
                                                               : Allowance{1e-4, 0, 2, 1e-2, 0x1p-10, 0x1p-24, 1e-5}};
        check_against_the_rule(values, with_mismatches[0]);

        Comparison summary = values;
        summary.kind = Comparison::Kind::summary;
        check_against_the_rule(summary, with_mismatches[1]);

        check_against_the_rule(
            {.count = count * size_of(expected.type), .actual = again.data(), .expected = expected.data()},
            with_mismatches[2]);
    }
    for (const int count : with_mismatches) {
        CHECK(count > rounds / 50);
        CHECK(count < rounds * 9 / 10);
    }
}
