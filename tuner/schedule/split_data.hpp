#pragma once

// The host side of a job whose grid is split between devices: what each device is sent, and how outputs are merged.

#include "profiler/device/slices.hpp"
#include "profiler/protocol/scheduling.hpp"
#include "tuner/balance/balancer.hpp"

namespace gputune {

class SplitData {
public:
    /// Takes one variant per device, each with its `expected` from the unsliced run. Throws InputError for outputs that
    /// cannot be merged, and for configurations with no split points in common. A single device's grid is never split.
    /// With `keeps_previous`, an iteration preserves the previous iteration's outputs.
    SplitData(std::vector<Variant> variants, std::size_t axis, bool keeps_previous);

    /// A unit is the smallest range of the buffers that is a whole number of steps of every device's grid.
    [[nodiscard]] std::int64_t units() const { return units_; }
    [[nodiscard]] bool has_feeds() const;
    [[nodiscard]] HoldRequest hold(std::size_t device) const;

    /// Iterations count from 0. The current iteration may be restarted.
    void begin_iteration(std::int64_t number);
    [[nodiscard]] TurnRequest turn(std::size_t device, Portion portion) const;
    /// After each turn of a device, adds its accumulators to the result.
    void merge_from(std::size_t device);
    /// A request for the whole iteration on the same inputs. Its outputs become the expected values.
    [[nodiscard]] TurnRequest unsliced_turn();
    /// This iteration's outputs, each with a buffer that expects the unsliced run's. Any thread may compare them, until
    /// they or the expected values are overwritten.
    [[nodiscard]] std::vector<std::pair<Buffer, Blob>> results_to_check() const;
    [[nodiscard]] const Variant& variant(std::size_t device) const { return variants_.at(device); }

    /// This iteration's outputs, one per buffer; empty for inputs and scratch space.
    [[nodiscard]] std::vector<Blob> outputs() const;

private:
    /// A buffer has a blob for each role that it needs. An output that feeds another buffer is double-buffered, so that
    /// no device overwrites what another has yet to upload.
    enum Role : std::uint8_t { initial, result, other_result, truth, zeros, partial, roles };

    [[nodiscard]] const std::vector<Buffer>& buffers() const { return variants_.front().buffers; }
    [[nodiscard]] static std::size_t host(std::size_t buffer, Role role) { return buffer * roles + role; }
    [[nodiscard]] std::size_t source(std::size_t buffer) const;
    [[nodiscard]] std::size_t destination(std::size_t buffer, std::int64_t iteration) const;
    [[nodiscard]] TurnRequest whole_turn(bool to_truth) const;
    [[nodiscard]] bool takes_turns(std::size_t buffer) const;
    void add_hosts(std::size_t buffer);
    void find_units();

    std::vector<Variant> variants_;
    std::size_t axis_;
    bool keeps_previous_;
    std::int64_t units_ = 1;
    std::vector<std::int64_t> steps_per_unit_;
    std::vector<std::vector<Blob>> hosts_; ///< Per device. All but the partial results are shared.
    std::vector<std::optional<std::size_t>> fed_by_;
    std::int64_t iteration_ = 0;
    bool truth_is_fresh_ = false;
};

} // namespace gputune
