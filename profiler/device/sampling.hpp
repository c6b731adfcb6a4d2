#pragma once

// How many launches one visit gets, and which of them count. Workers and replays both sample through this.

#include <functional>
#include <limits>
#include <vector>

namespace gputune {

struct Sampling {
    /// With 1, the first launch is the only one if it uses up the budget or is far past the cutoff. Otherwise it is a
    /// warm-up.
    int min_samples = 3;
    int max_samples = 30;
    /// Past `min_samples`, sampling stops once the launches have taken this long.
    double budget_ms = 50;
    /// A configuration that is clearly slower than this is dropped early.
    double cutoff_ms = std::numeric_limits<double>::infinity();
};

/// Launches `count` times, and returns the time of each. A GPU is quicker when it is given several at once.
using LaunchBatch = std::function<std::vector<double>(int count)>;

/// Returns the samples after warm-up, in order: a suffix of the times that `launch` returned.
std::vector<double> take_samples(const Sampling& sampling, const LaunchBatch& launch);

} // namespace gputune
