#include "profiler/measure/sampling.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>

namespace gputune {

std::vector<double> take_samples(const Sampling& sampling, const LaunchBatch& launch) {
    std::vector<double> samples = launch(1);
    const double first = median(samples);
    if (first > 2 * sampling.cutoff_ms) {
        return samples;
    }
    const double affordable = std::min<double>(sampling.budget_ms / first, sampling.max_samples);
    return launch(std::max(sampling.min_samples, static_cast<int>(affordable)));
}

} // namespace gputune
