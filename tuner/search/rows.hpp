#pragma once

// Ways to walk a space that work alike whether it is listed or only sampled.

#include "tuner/space/space.hpp"

#include <unordered_map>

namespace gputune::searching {

using Random = std::mt19937_64;

struct RowHash {
    std::size_t operator()(const Row& row) const;
};

template <class Mapped>
using RowMap = std::unordered_map<Row, Mapped, RowHash>;

/// Nothing for a token.
std::optional<double> number_of(const Value& value);

/// Valid rows in random order. A listed space gives each once and then ends; a sampled one may repeat itself.
class Shuffle {
public:
    Shuffle(const Space& space, std::uint64_t seed) : space_(space), random_(seed), order_(space.size()) {}
    std::optional<Row> next();

private:
    const Space& space_;
    Random random_;
    Permutation order_;
    std::vector<Row> batch_;
};

/// The valid rows that differ in one parameter. If that change breaks a constraint, a second change may fix it.
std::vector<Row> neighbours(const Space& space, const Row& row, Random& random);

} // namespace gputune::searching
