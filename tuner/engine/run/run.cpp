#include "tuner/engine/run/run.hpp"

#include "db/plans.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/verify/mismatch.hpp"
#include "tuner/balance/balancer.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <deque>

namespace gputune {
namespace {

/// The buffers that the kernel changed, given each buffer's final contents.
std::vector<Buffer> changed_buffers(const Variant& variant, const std::vector<Blob>& contents) {
    std::vector<Buffer> changed;
    for (std::size_t index = 0; index < contents.size(); ++index) {
        const Buffer& buffer = variant.buffers.at(index);
        if (contents[index] && (!buffer.initial || buffer.expected || !same_bytes(buffer.initial, contents[index]))) {
            changed.emplace_back(buffer).initial = contents[index];
        }
    }
    return changed;
}

double median_ms(std::span<const Iteration> iterations) {
    std::vector<double> times;
    std::ranges::transform(iterations, std::back_inserter(times), &Iteration::time_ms);
    return median(times);
}

/// Every iteration starts from the same inputs.
void run_alone(RunResult& result, ChosenJob& chosen, const RunRequest& asked) {
    const BoundJob& job = chosen.job_case.resolver.job();
    const auto iterations = static_cast<int>(asked.iterations);
    Variant variant;
    const Measurement measured = chosen.verify([&](MeasureRequest& request) {
        if (const auto fault = add_streams(chosen.executor, request, job, chosen.config)) {
            throw InputError("the job cannot be sent through `streams`: {}", fault->reason);
        }
        // Asking for at least two samples makes the first launch a warm-up.
        request.sampling = {.min_samples = std::max(iterations, 2), .max_samples = iterations};
        request.return_outputs = asked.wants_outputs;
        variant = request.variant;
    });
    for (const double ms :
         std::span(measured.samples_ms).last(std::min<std::size_t>(iterations, measured.samples_ms.size()))) {
        result.iterations.push_back({.time_ms = ms, .shares = {1}});
    }
    result.time_ms = median_ms(result.iterations);
    result.checks = measured.checks;
    result.outputs = changed_buffers(variant, measured.outputs);
    result.streams = job.tunes_streams ? study_streams(chosen.executor, chosen.job_case, chosen.config) : std::nullopt;
    if (result.streams) {
        result.timeline = timeline_of(result.streams->stages);
    } else if (job.tunes_streams) {
        chosen.environment.notify("The stages could not be measured.");
    }
}

/// A run that starts from a stored split never times the even split, so it could not fall back to it.
std::optional<PlanRecord> useful_split(const Store& store, const Hash& fingerprint) {
    const std::optional<PlanRecord> plan = stored_plan(store, "split", fingerprint);
    return plan && plan->time_ms <= (1 + BestSplit::clearly_slower) * plan->baseline_ms ? plan : std::nullopt;
}

std::vector<double> shares_of(const PlanRecord& plan) {
    try {
        return Json::parse(plan.details).at("shares");
    } catch (const Json::exception&) {
        return {};
    }
}

std::vector<SplitDevice> compile_for_each(std::deque<ChosenJob>& chosen, const Devices& devices) {
    std::vector<SplitDevice> parts(devices.size());
    for (std::size_t device = 0; device < devices.size(); ++device) {
        auto compiled = chosen[device].compile();
        if (const auto* reason = std::get_if<std::string>(&compiled)) {
            throw NegativeAnswer("on {}, {}", devices.names[device], *reason);
        }
        parts[device] = {devices.executors[device], devices.names[device], std::get<Variant>(std::move(compiled))};
    }
    return parts;
}

void run_through_host(RunResult& result, std::deque<ChosenJob>& chosen, const Devices& devices,
                      const RunRequest& request) {
    const bool split = devices.size() > 1;
    ChosenJob& first = chosen.front();
    const Resolver& resolver = first.job_case.resolver;
    const std::optional<Store> store =
        split ? std::optional(Store::open_to_write(first.environment.store)) : std::nullopt;
    const auto is_cpu = [](const auto& executor) { return executor->info().kind == DeviceKind::cpu; };
    SplitOptions options{
        .axis =
            split ? cut_axis(resolver.job(), resolver.resolve_without_data(first.config), "split between devices") : 0,
        .iterations = request.iterations,
        .verify_every = request.verify_every,
        .rebalance = request.split != SplitChoice::even,
        .verify_meanwhile = split && request.iterations > 1 && std::ranges::none_of(devices.executors, is_cpu),
        .on_iteration = request.iterated,
        .on_note = first.environment.notify};

    // The first device's configuration is verified directly, and the others through the merged outputs.
    result.checks = first.verify([](MeasureRequest&) {}).checks;
    const std::vector<SplitDevice> parts = compile_for_each(chosen, devices);
    Hasher hasher;
    std::ranges::for_each(chosen, [&](const ChosenJob& one) { hasher.add(one.fingerprint()); });
    const std::optional<PlanRecord> earlier =
        store && request.split == SplitChoice::stored ? useful_split(*store, hasher.finish()) : std::nullopt;
    options.shares = earlier ? shares_of(*earlier) : std::vector<double>{};

    SplitResult& done = result.split.emplace(run_split(parts, options));
    result.iterations = std::move(done.iterations);
    // The split has had time to settle by the second half.
    result.time_ms = median_ms(std::span(result.iterations).subspan(result.iterations.size() / 2));
    result.timeline = std::move(done.timeline);
    result.outputs = changed_buffers(parts.front().variant, done.outputs);
    result.reused_split = earlier.has_value();
    result.even_ms = earlier ? earlier->baseline_ms : done.starting_ms;
    if (store && options.rebalance && done.lost.empty()) {
        const Json details = {{"shares", done.next_shares},
                              {"units", done.units},
                              {"devices", chosen_to_json({chosen.begin(), chosen.end()})}};
        save_plan(*store, {"split", first.job_case.title(), hasher.finish(), devices.description(), result.time_ms,
                           result.even_ms, json_text(details), result.timeline});
    }
}

} // namespace

RunResult run_job(const BoundJob& job, const Devices& devices, const RunRequest& request,
                  const Environment& environment) {
    std::deque<ChosenJob> chosen;
    for (Executor* executor : devices.executors) {
        chosen.emplace_back(chosen.empty() ? job : bind_at(*job.job, job.constants, executor->info()), *executor,
                            environment);
    }
    const std::vector<BufferSpec>& buffers = job.job->pipeline.buffers;
    const bool feeds = request.iterations > 1 &&
                       std::ranges::any_of(buffers, [](const BufferSpec& buffer) { return !buffer.feeds.empty(); });
    RunResult result;
    try {
        devices.size() > 1 || feeds ? run_through_host(result, chosen, devices, request)
                                    : run_alone(result, chosen.front(), request);
        result.verified =
            std::ranges::any_of(buffers, [](const BufferSpec& buffer) { return buffer.verify != Verify::never; });
    } catch (const NegativeAnswer& failure) {
        result.failure = failure.what();
    }
    result.chosen.assign(chosen.begin(), chosen.end());
    result.truth = chosen.front().job_case.verifier->truth();
    return result;
}

Json chosen_to_json(const std::vector<ChosenConfig>& chosen) {
    Json list = Json::array();
    for (const ChosenConfig& one : chosen) {
        list.emplace_back(device_to_json(one.context.device)).update(one.json());
    }
    return list;
}

} // namespace gputune
