#include "profiler/classify/verdict.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

constexpr double near_peak = 0.8;
constexpr double busy = 0.6;
// Just under 0.1, so that 70% against 60% counts as a gap despite floating-point rounding.
constexpr double clear_gap = 0.1 - 1e-9;

Verdict busier_side(double compute, double memory) {
    return compute >= memory ? Verdict::compute : Verdict::memory;
}

} // namespace

Verdict gpu_verdict(double compute, double memory) {
    if (!std::isfinite(compute + memory)) {
        return Verdict::unknown;
    }
    const double most = std::max(compute, memory);
    if (most < busy) {
        return Verdict::latency;
    }
    return most >= near_peak || std::abs(compute - memory) >= clear_gap ? busier_side(compute, memory)
                                                                        : Verdict::balanced;
}

Verdict cpu_verdict(double compute, double memory) {
    constexpr double idle_memory = 0.2;
    constexpr double idle_core = 0.01;
    if (!(std::max(compute, memory) < busy)) {
        return gpu_verdict(compute, memory);
    }
    const Verdict side = busier_side(compute, memory);
    return (side == Verdict::memory ? memory < idle_memory : compute < idle_core) ? Verdict::latency : side;
}

} // namespace gputune
