#include "profiler/trace/tallies.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/device/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::trace {
namespace {

std::uint64_t replay_ns(const ProcessTrace::ReadReplay& replay) {
    const auto found = replay.counters.values.find(metric::duration_ns);
    return found == replay.counters.values.end() ? 0 : static_cast<std::uint64_t>(std::clamp(found->second, 0.0, 1e18));
}

std::uint32_t shape_hash(const Operation& operation, std::uint64_t grid) {
    constexpr std::uint64_t mixer = 0x9e3779b97f4a7c15;
    return (grid * mixer + pack_grid(operation.block[0], operation.block[1], operation.block[2])) * mixer >> 32U;
}

bool same_shape(const Operation& one, const Operation& other) {
    return one.block == other.block && one.dynamic_shared == other.dynamic_shared;
}

} // namespace

KernelTally::KernelTally(std::string name, std::size_t device)
    : summary_{.facts = {.kernel = std::move(name)}, .device = device, .min_ms = INFINITY} {}

void KernelTally::add(const Operation& operation, std::uint64_t grid, std::uint64_t length_ns) {
    constexpr std::size_t kept_samples = 1024;
    const double ms = in_ms(length_ns);
    ++summary_.calls;
    summary_.total_ms += ms;
    summary_.min_ms = std::min(summary_.min_ms, ms);
    summary_.max_ms = std::max(summary_.max_ms, ms);
    const Sample sample{shape_hash(operation, grid), static_cast<float>(length_ns)};
    if (samples_.size() < kept_samples) {
        samples_.push_back(sample);
    } else if (const std::uint64_t place = random_() % summary_.calls; place < kept_samples) {
        samples_[place] = sample;
    }

    if (leading_operation_ != nullptr && grid == leading_grid_ && same_shape(operation, *leading_operation_)) {
        lead_ns_ += length_ns;
        return;
    }
    summary_.shapes_vary = leading_operation_ != nullptr;
    if (length_ns < lead_ns_) {
        lead_ns_ -= length_ns;
    } else {
        leading_operation_ = &operation;
        leading_grid_ = grid;
        lead_ns_ = length_ns - lead_ns_;
    }
}

void KernelTally::add(const Operation& operation, const ProcessTrace::ReadReplay& replay) {
    replays_.emplace_back(&operation, &replay);
}

StepFacts KernelTally::facts_of(const Operation& operation, std::uint64_t grid) const {
    return {.kernel = name(),
            .grid = unpack_grid(grid),
            .block = {operation.block[0] & 0xffffU, operation.block[1] & 0xffffU, operation.block[2] & 0xffffU},
            .dynamic_shared = operation.dynamic_shared,
            .resources = {.registers = static_cast<int>(operation.registers & 0xffffU),
                          .static_shared = operation.static_shared,
                          .local_bytes = operation.local_bytes}};
}

std::vector<double> KernelTally::dominant_shape_samples() const {
    const std::uint32_t leader = shape_hash(*leading_operation_, leading_grid_);
    double margin_ns = 0;
    for (const Sample& sample : samples_) {
        margin_ns += sample.shape == leader ? sample.ns : -sample.ns;
    }
    std::vector<double> times;
    for (const Sample& sample : samples_) {
        if (sample.shape == leader || margin_ns <= 0) {
            times.push_back(static_cast<double>(sample.ns) / 1e6);
        }
    }
    std::ranges::sort(times);
    return times;
}

KernelSummary KernelTally::finish() {
    summary_.timed_by_counters = summary_.calls == 0;
    for (const auto& [operation, replay] : replays_) {
        if (summary_.timed_by_counters) {
            add(*operation, replay->grid, replay_ns(*replay));
        } else {
            ++summary_.calls;
            summary_.total_ms += in_ms(replay_ns(*replay));
        }
    }
    if (leading_operation_ == nullptr) {
        return summary_;
    }
    summary_.facts = facts_of(*leading_operation_, leading_grid_);
    summary_.samples_ms = dominant_shape_samples();
    samples_ = std::vector<Sample>();
    summary_.facts.time_ms = median(summary_.samples_ms);

    // Among equals the last is taken, since a program's first launch often meets cold data.
    double nearest = INFINITY;
    for (const auto& [operation, replay] : replays_) {
        const auto blocks = [](std::uint64_t grid) { return static_cast<double>(volume(unpack_grid(grid))) + 1; };
        const double distance = std::abs(std::log(blocks(replay->grid) / blocks(leading_grid_)));
        if (distance <= nearest && !replay->counters.values.empty()) {
            nearest = distance;
            summary_.counters = replay->counters;
            summary_.counted = facts_of(*operation, replay->grid);
            summary_.counted.time_ms = in_ms(replay_ns(*replay));
        }
    }
    return std::move(summary_);
}

void DeviceTally::add(std::uint64_t start_ns, std::uint64_t end_ns, std::uint64_t stream, const std::string& name) {
    streams_.insert(stream);
    if (last_to_end_ == nullptr) {
        first_ns_ = start_ns;
    } else if (start_ns > busy_until_ns_) {
        add_gap(start_ns, name);
    }
    const std::uint64_t from = std::max(start_ns, overlapped_until_ns_);
    if (const std::uint64_t until = std::min(end_ns, busy_until_ns_); until > from) {
        overlapped_ns_ += until - from;
        overlapped_until_ns_ = until;
    }
    if (end_ns >= busy_until_ns_) {
        busy_until_ns_ = end_ns;
        last_to_end_ = &name;
    }
}

void DeviceTally::add_gap(std::uint64_t end_ns, const std::string& next) {
    constexpr std::size_t kept_gaps = 3;
    const double length_ms = in_ms(end_ns - busy_until_ns_);
    idle_ns_ += end_ns - busy_until_ns_;
    ++summary_.gaps;
    std::vector<Gap>& longest = summary_.longest_gaps;
    if (length_ms < short_gap_ms) {
        summary_.short_gaps_ms += length_ms;
    } else if (longest.size() < kept_gaps || length_ms > longest.back().length_ms) {
        longest.insert(std::ranges::upper_bound(longest, length_ms, std::greater(), &Gap::length_ms),
                       {in_ms(busy_until_ns_), length_ms, *last_to_end_, next});
        longest.resize(std::min(longest.size(), kept_gaps));
    }
}

DeviceSummary DeviceTally::finish() {
    summary_.streams = streams_.size();
    summary_.span_ms = in_ms(busy_until_ns_ - first_ns_);
    summary_.busy_ms = in_ms(busy_until_ns_ - first_ns_ - idle_ns_);
    summary_.overlapped_ms = in_ms(overlapped_ns_);
    return std::move(summary_);
}

} // namespace gputune::trace
