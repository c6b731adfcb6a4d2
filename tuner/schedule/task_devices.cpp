#include "tuner/schedule/task_devices.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {

double moved_bytes(const Variant& variant) {
    double bytes = 0;
    for (const Buffer& buffer : variant.buffers) {
        bytes += buffer.initial || buffer.verify != Verify::never ? static_cast<double>(buffer.bytes()) : 0;
    }
    return bytes;
}

TaskDevices::TaskDevices(const std::vector<Executor*>& executors, const std::vector<PortableTask>& tasks)
    : executors_(executors), tasks_(tasks), results_(tasks.size(), std::vector<std::vector<Blob>>(executors.size())) {
    std::vector<std::vector<std::string>> handed_over(tasks.size());
    for (const PortableTask& task : tasks) {
        for (const Handover& handover : task.handovers) {
            handed_over[handover.from_task].push_back(handover.from_buffer);
        }
    }
    for (std::size_t task = 0; task < tasks.size(); ++task) {
        for (std::size_t device = 0; device < executors.size(); ++device) {
            for (const Buffer& buffer : tasks[task].variants[device].value_or(Variant{}).buffers) {
                const bool wanted = (is_written(buffer) && buffer.verify != Verify::never) ||
                                    std::ranges::count(handed_over[task], buffer.name) > 0;
                results_[task][device].push_back(wanted ? fresh_blob(buffer.bytes()) : Blob());
            }
        }
    }
}

// A task's host buffers are its fills, its results, and for each handover the producer's result on each device.
std::optional<std::string> TaskDevices::hold_all(std::size_t device) {
    for (std::size_t number = 0; number < tasks_.size(); ++number) {
        const PortableTask& task = tasks_[number];
        if (!task.variants[device]) {
            continue;
        }
        HoldRequest request{.job = number, .variant = *task.variants[device]};
        std::ranges::transform(request.variant.buffers, std::back_inserter(request.hosts), &Buffer::initial);
        std::ranges::copy(results_[number][device], std::back_inserter(request.hosts));
        for (const Handover& handover : task.handovers) {
            for (std::size_t giver = 0; giver < executors_.size(); ++giver) {
                const std::optional<Variant>& variant = tasks_[handover.from_task].variants[giver];
                request.hosts.push_back(
                    variant ? results_[handover.from_task][giver][index_of_buffer(*variant, handover.from_buffer)]
                            : Blob());
            }
        }
        const auto answer = reply_or_reason(*executors_[device], request);
        if (const auto* reason = std::get_if<std::string>(&answer)) {
            return fmt::format("it cannot hold task '{}': {}", task.name, *reason);
        }
    }
    return std::nullopt;
}

std::variant<SizedTime, std::string> TaskDevices::run(std::size_t task, std::size_t device,
                                                      const std::vector<std::size_t>* ran_on) {
    const Stopwatch clock;
    const Variant& variant = tasks_[task].variants[device].value();
    const std::vector<Handover>& handovers = tasks_[task].handovers;
    const std::size_t buffers = variant.buffers.size();
    TurnRequest request{.job = task};
    for (std::size_t index = 0; index < buffers; ++index) {
        const Buffer& buffer = variant.buffers[index];
        const auto handover = std::ranges::find(handovers, buffer.name, &Handover::buffer);
        const auto position = static_cast<std::size_t>(handover - handovers.begin());
        const bool handed = ran_on != nullptr && handover != handovers.end();
        if (buffer.initial) {
            request.uploads.push_back(
                {index, handed ? 2 * buffers + position * executors_.size() + (*ran_on)[handover->from_task] : index, 0,
                 buffer.bytes()});
        }
        if (results_[task][device][index]) {
            request.downloads.push_back({index, buffers + index, 0, buffer.bytes()});
        }
    }
    const auto answer = reply_or_reason(*executors_[device], request);
    if (const auto* reason = std::get_if<std::string>(&answer)) {
        return *reason;
    }
    // All time outside the kernel counts as transfer, including messages to and from the worker.
    const double kernel_ms = std::get<TurnTimes>(std::get<Reply>(answer)).kernel_ms;
    return SizedTime{moved_bytes(variant), kernel_ms, std::max(clock.elapsed_ms() - kernel_ms, 0.0)};
}

void TaskDevices::poison(std::size_t task, std::size_t device) {
    for (const Blob& result : results_[task][device]) {
        std::ranges::fill(result.bytes(), std::byte{reference_poison});
    }
    // Ignore a failure here: the device's first task will fail too, and is handled there.
    reply_or_reason(*executors_[device], TurnRequest{.job = task, .only_poison = true});
}

std::optional<std::string> TaskDevices::find_mismatch(std::size_t task, std::size_t device) const {
    const Variant& variant = tasks_[task].variants[device].value();
    std::vector<std::pair<Buffer, Blob>> results;
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        if (const Blob& result = results_[task][device][index];
            result && variant.buffers[index].verify != Verify::never) {
            results.emplace_back(variant.buffers[index], result);
        }
    }
    return find_unsliced_mismatch(results, [&] { return measure_unsliced_rounding(*executors_[device], variant); });
}

} // namespace gputune
