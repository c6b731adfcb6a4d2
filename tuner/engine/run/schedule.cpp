#include "tuner/engine/run/schedule.hpp"

#include "profiler/base/text.hpp"
#include "tuner/schedule/task.hpp"

#include <fmt/format.h>

namespace gputune {

std::vector<bool> allowed_devices(const TaskSpec& task, const Devices& devices) {
    std::vector<bool> allowed(devices.size(), task.devices.empty());
    for (const std::string& wanted : task.devices) {
        bool known = false;
        for (std::size_t device = 0; device < devices.size(); ++device) {
            const std::string& spec = devices.executors[device]->info().spec;
            if (spec == wanted || spec.starts_with(wanted + ":")) {
                allowed[device] = known = true;
            }
        }
        if (!known) {
            throw InputError(
                "{}: task '{}' wants the device '{}', and this run has {}; add it to --device or 'devices'", task.place,
                task.name, wanted, join(devices.names, ", "));
        }
    }
    return allowed;
}

void take_handovers(const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier) {
    for (const Handover& handover : task.handovers) {
        const Variant& giver = earlier.at(handover.from_task);
        const Buffer& given = giver.buffers[index_of_buffer(giver, handover.from_buffer)];
        Buffer& taken = variant.buffers[index_of_buffer(variant, handover.buffer)];
        if (given.type != taken.type || given.count != taken.count) {
            throw InputError("{}: '{}' of task '{}' is {} of {}, but the '{}' that it shares is {} of {}; make them "
                             "alike with 'set'",
                             task.place, taken.name, task.name, taken.count, name_of(taken.type), given.name,
                             given.count, name_of(given.type));
        }
        taken.initial = given.expected;
    }
}

void run_unsliced(Executor& executor, const TaskSpec& task, Variant& variant, const std::vector<Variant>& earlier) {
    take_handovers(task, variant, earlier);
    expect_unsliced_outputs(executor, variant);
}

Hash workload_fingerprint(const Workload& workload, const std::vector<const ChosenJob*>& jobs) {
    Hasher hasher;
    for (const TaskSpec& task : workload.tasks) {
        hasher.add(
            fmt::format("{} {} {} {}", task.count, task.may_slice, fmt::join(task.after, ","), task.handovers.size()));
    }
    for (const ChosenJob* job : jobs) {
        hasher.add(job != nullptr ? job->fingerprint() : "");
    }
    return hasher.finish();
}

} // namespace gputune
