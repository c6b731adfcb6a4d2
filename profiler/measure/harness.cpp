#include "profiler/measure/harness.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/measure/output_probe.hpp"
#include "profiler/verify/mismatch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace gputune {
namespace {

/// The times of each step, launch after launch.
class StepTimes {
public:
    explicit StepTimes(std::size_t steps) : times_(steps) {}

    /// Returns the total of each launch. The gaps between steps depend on the host, and are left out.
    std::vector<double> add(const std::vector<Span>& spans) {
        std::vector<double> totals(spans.size() / times_.size());
        for (std::size_t index = 0; index < spans.size(); ++index) {
            const double ms = spans[index].end_ms - spans[index].start_ms;
            times_[index % times_.size()].push_back(ms);
            totals.at(index / times_.size()) += ms;
        }
        return totals;
    }

    [[nodiscard]] std::vector<double> medians_of_last(std::size_t count) const {
        std::vector<double> medians;
        medians.reserve(times_.size());
        for (const std::vector<double>& times : times_) {
            medians.push_back(
                median({times.end() - static_cast<std::ptrdiff_t>(std::min(count, times.size())), times.end()}));
        }
        return medians;
    }

private:
    std::vector<std::vector<double>> times_;
};

double duration_of(const std::vector<Span>& spans) {
    return spans.empty() ? 0 : spans.back().end_ms - spans.front().start_ms;
}

/// On the CPU device each allocation would succeed, and memory would run out only while the buffers were filled.
void require_room(const MeasureRequest& request, const DeviceInfo& device) {
    std::size_t bytes = 0;
    std::set<Hash> inputs;
    for (const Buffer& buffer : request.variant.buffers) {
        const bool has_reference_copy =
            request.verify && buffer.verify != Verify::never && !buffer.expected && !buffer.initial;
        // The expected values take a second copy if the reference leaves some elements unwritten.
        bytes += buffer.bytes() * (has_reference_copy ? 3 : 1);
        bytes += inputs.insert(buffer.initial.id()).second ? buffer.initial.size() : 0;
        bytes += request.verify && inputs.insert(buffer.expected.id()).second ? buffer.expected.size() : 0;
    }
    if (bytes > static_cast<std::size_t>(device.memory_bytes)) {
        throw KernelFailure(Status::limits,
                            fmt::format("there is no room: with their fills and what they are checked against, the "
                                        "buffers need {}, and the device has {}",
                                        format_bytes(bytes), format_bytes(device.memory_bytes)),
                            Cause::out_of_memory);
    }
}

} // namespace

VerifiedRun Harness::prepare(Staged& staged, const MeasureRequest& request) {
    const Variant& variant = request.variant;
    const Hash identity = identity_of(variant);
    VerifiedRun run;
    if (request.verify) {
        run = verify(staged, watch_, expectations_.checked(staged, request.references));
    } else if (request.return_outputs || !read_only_.contains(identity)) {
        run = {run_guarded(staged, watch_, reference_poison)};
    } else {
        staged.restore();
    }
    if (!run.spans.empty()) {
        read_only_[identity] = run.unchanged;
    }
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        if (read_only_[identity].at(index)) {
            staged.mark_read_only(index);
        }
    }
    return run;
}

std::vector<Blob> Harness::download(const Staged& staged, const std::vector<bool>& unchanged) {
    std::vector<Blob> outputs;
    for (std::size_t index = 0; index < staged.variant().buffers.size(); ++index) {
        if (unchanged.at(index)) {
            outputs.push_back(staged.variant().buffers[index].initial);
            continue;
        }
        const Memory& memory = staged.memory(index);
        const Blob& output = outputs.emplace_back(fresh_blob(memory.size));
        device_.copy(output.bytes().data(), memory.data.get(), memory.size, 0);
    }
    device_.finish();
    return outputs;
}

Measurement Harness::answer(const MeasureRequest& request) {
    device_.allow_overlap(request.streaming.has_value());
    Measurement measurement = request.streaming ? streamer_.answer(request) : measure(request);
    if (request.last_use_of_data) {
        expectations_.forget_all();
        workspace_.drop_idle_memory();
    }
    return measurement;
}

RoundingRequest::Answer Harness::answer(const RoundingRequest& request) {
    Staged staged(workspace_, request.variant);
    const bool is_own_reference =
        request.references.empty() || identity_of(request.references[0].variant) == identity_of(request.variant);
    return measure_rounding(staged, watch_, expectations_.unchecked(staged, request.references), is_own_reference);
}

Measurement Harness::measure(const MeasureRequest& request) {
    require_room(request, device_.info());
    const std::size_t steps = request.variant.launches.size();
    Staged staged(workspace_, request.variant);
    VerifiedRun first = prepare(staged, request);
    std::vector<Span>& spare = first.spans;
    Measurement measurement{.checks = std::move(first.checks)};
    if (request.return_outputs) {
        measurement.outputs = download(staged, first.unchanged);
    }
    // The verified launch includes loading the code. That is negligible for a long kernel, so it counts as a sample.
    constexpr double long_launch_ms = 2;
    if (duration_of(spare) < long_launch_ms) {
        spare.clear();
    }

    StepTimes times(steps);
    const auto launch_batch = [&](int count) {
        std::vector<double> totals = times.add(std::exchange(spare, {}));
        if (const int left = count - static_cast<int>(totals.size()); left > 0) {
            const std::vector<double> more = times.add(watch_.run(device_, steps, left, [&] {
                for (int launch = 0; launch < left; ++launch) {
                    staged.restore();
                    device_.flush_cache();
                    staged.launch();
                }
            }));
            totals.insert(totals.end(), more.begin(), more.end());
        }
        return totals;
    };
    if (request.sampling.max_samples > 0) {
        measurement.samples_ms = take_samples(request.sampling, launch_batch);
        measurement.step_ms = times.medians_of_last(measurement.samples_ms.size());
    }
    measurement.launches = watch_.state().launches;
    return measurement;
}

CountRequest::Answer Harness::answer(const CountRequest& request) {
    // A counting build is this many times slower, at worst.
    constexpr std::size_t slowdown = 30;
    Staged staged(workspace_, request.variant);
    staged.restore();
    CountRequest::Answer counts;
    for (std::size_t step = 0; step < request.variant.launches.size(); ++step) {
        watch_.run(device_, slowdown, 1, [&] { staged.launch(step, step + 1); });
        counts.push_back(staged.module(step).take_counts());
    }
    return counts;
}

CountersRequest::Answer Harness::answer(const CountersRequest& request) {
    // Some passes patch every instruction of the kernel.
    constexpr std::size_t slowdown = 100;
    Staged staged(workspace_, request.variant);
    CountersRequest::Answer readings;
    for (const std::size_t step : request.steps) {
        const auto restore = [&] {
            staged.restore();
            device_.flush_cache();
            staged.launch(0, step);
        };
        watch_.run(device_, slowdown, 1,
                   [&] { readings.push_back(device_.read_counters(restore, [&] { staged.launch(step, step + 1); })); });
    }
    return readings;
}

Stages Harness::answer(const StagesRequest& request) {
    device_.allow_overlap(true);
    return streamer_.answer(request);
}

void Harness::forget_all() {
    held_.forget_all();
    expectations_.forget_all();
    workspace_.forget_all();
}

} // namespace gputune
