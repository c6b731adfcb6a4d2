#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gputune {

enum class Verdict : std::uint8_t { memory, compute, balanced, latency, unknown };

constexpr std::string_view name_of(Verdict verdict) {
    constexpr std::array<std::string_view, 5> names = {"memory", "compute", "balanced", "latency", "unknown"};
    return names.at(static_cast<std::size_t>(verdict));
}

/// Nsight Compute's rule, from the busiest compute unit's and the busiest memory level's share of its peak (0 to 1).
Verdict gpu_verdict(double compute, double memory);

/// A core hides no latency behind other warps, and only its floating-point work is counted, so few kernels come near
/// either peak. The nearer roof decides, unless the kernel is below the ridge and yet leaves memory idle.
Verdict cpu_verdict(double compute, double memory);

} // namespace gputune
