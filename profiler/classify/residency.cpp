#include "profiler/classify/diagnosis.hpp"
#include "profiler/device/occupancy.hpp"

#include <cmath>

namespace gputune {

std::optional<Residency> residency_of(const StepFacts& facts, const DeviceInfo& device) {
    const std::int64_t threads = volume(facts.block);
    const bool described = device.sms > 0 && device.max_threads_per_sm > 0 && !device.architecture.empty();
    const Occupancy now =
        described ? occupancy_of(device, facts.resources, threads, facts.dynamic_shared) : Occupancy{};
    if (now.blocks_per_sm == 0) {
        return std::nullopt;
    }
    Residency residency{now.share, now.blocks_per_sm, now.limited_by,
                        static_cast<double>(volume(facts.grid)) / (now.blocks_per_sm * device.sms)};
    // Shared memory per block is assumed constant, though a kernel may size it by its block.
    constexpr double clearly_more = 1.2;
    const auto distance = [&](int size) { return std::abs(std::log(static_cast<double>(size) / threads)); };
    const int most = facts.resources.max_threads > 0 ? facts.resources.max_threads : device.max_threads_per_block;
    for (int size = device.warp_size; size <= most; size += device.warp_size) {
        const double share = occupancy_of(device, facts.resources, size, facts.dynamic_shared).share;
        if (share >= clearly_more * now.share &&
            (share > residency.better_occupancy ||
             (share == residency.better_occupancy && distance(size) < distance(residency.better_block)))) {
            residency.better_block = size;
            residency.better_occupancy = share;
        }
    }
    return residency;
}

} // namespace gputune
