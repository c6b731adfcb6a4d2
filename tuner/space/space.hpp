#pragma once

#include "profiler/job/expression/expression.hpp"

#include <optional>
#include <random>
#include <unordered_map>

namespace gputune {

/// The numbers below `count` in random order. A Fisher-Yates shuffle that stores only its swaps, so that the first few
/// of millions cost next to nothing.
class Permutation {
public:
    explicit Permutation(std::size_t count) : count_(count) {}

    [[nodiscard]] bool ended() const { return drawn_ == count_; }

    std::size_t next(std::mt19937_64& random) {
        const std::size_t place = drawn_ + random() % (count_ - drawn_);
        const std::size_t picked = at(place);
        moved_[place] = at(drawn_);
        moved_.erase(drawn_++);
        return picked;
    }

private:
    [[nodiscard]] std::size_t at(std::size_t place) const {
        const auto found = moved_.find(place);
        return found == moved_.end() ? place : found->second;
    }

    std::size_t count_;
    std::size_t drawn_ = 0;
    std::unordered_map<std::size_t, std::size_t> moved_;
};

/// An index into a parameter's values.
using ValueIndex = std::uint16_t;
/// A configuration, as one ValueIndex for each of Space::parameters().
using Row = std::vector<ValueIndex>;
using RowView = std::span<const ValueIndex>;

struct SpaceLimits {
    /// A space with more valid configurations than this is sampled instead of listed.
    std::size_t rows = std::size_t{1} << 22U;
    /// A space is also sampled if listing it would test more partial configurations than this.
    std::uint64_t tests = std::uint64_t{1} << 26U;
};

/// The configurations that pass a job's constraints. Copies are cheap, and any thread may read one.
class Space {
public:
    /// Constraints see the parameters and `fixed`. A parameter that none of them names, such as a device's own, costs
    /// nothing to add. Throws InputError for an unknown name, a repeated value or a constraint that cannot be
    /// evaluated.
    Space(std::vector<Parameter> parameters, const std::vector<Expression>& constraints, const Scope& fixed,
          SpaceLimits limits = {});
    /// Just these configurations, as in a recording. Values and rows are sorted, so their order here has no effect.
    /// Repeats count once. Throws InputError if they do not all set the same names.
    explicit Space(const std::vector<Config>& configs);

    [[nodiscard]] const std::vector<Parameter>& parameters() const;
    /// The number of combinations, valid or not.
    [[nodiscard]] double product() const;
    /// The number of valid configurations.
    [[nodiscard]] double count() const;
    /// False when `count` is estimated from a sample. It is true of every listed space, and of many others.
    [[nodiscard]] bool count_is_exact() const;
    [[nodiscard]] bool empty() const { return count() == 0; }
    /// Throws a NegativeAnswer that says how many combinations each constraint rejects.
    void require_not_empty() const;

    /// Whether the next two functions may be called. The rest work on every space.
    [[nodiscard]] bool listed() const;
    [[nodiscard]] std::size_t size() const;
    /// Rows are in lexicographic order: the last parameter changes fastest.
    [[nodiscard]] RowView row(std::size_t index) const;

    [[nodiscard]] Config config(RowView row) const;
    /// Nothing if a parameter is missing or has a value that is not in its list. Other names are ignored; 4.0 is 4.
    /// The row may still break a constraint.
    [[nodiscard]] std::optional<Row> row_of(const Config& config) const;
    [[nodiscard]] bool valid(RowView row) const;
    /// Whether the configuration passes the constraints, with values from the lists.
    [[nodiscard]] bool holds(const Config& config) const;
    /// The first valid row, the same on every run. The space must not be empty.
    [[nodiscard]] Row first() const;
    /// Distinct valid rows, uniformly at random. Returns fewer only if a bounded search finds no more.
    [[nodiscard]] std::vector<Row> sample(std::size_t wanted, std::mt19937_64& random) const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

} // namespace gputune
