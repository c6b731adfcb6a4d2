#pragma once

// Element i depends only on the seed and i. So a buffer is the same on any number of cores, a longer one starts with
// a shorter one, and a double buffer holds what a float one does.

#include "profiler/base/scalar.hpp"

#include <span>

namespace gputune {

/// From `low` up to `high`.
void fill_uniform(std::span<std::byte> array, Scalar type, std::uint64_t seed, double low, double high);
/// Both ends are included, and must fit the type.
void fill_integers(std::span<std::byte> array, Scalar type, std::uint64_t seed, std::int64_t low, std::int64_t high);
void fill_normal(std::span<std::byte> array, Scalar type, std::uint64_t seed, double mean, double deviation);

} // namespace gputune
