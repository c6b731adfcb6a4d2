#include "tuner/engine/run/chosen_job.hpp"

#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "tuner/cluster/rank.hpp"

#include <nlohmann/json.hpp>

#include "profiler/client/slicing.hpp"
#include <future>
#include <sstream>

namespace gputune {

Devices::Devices(const std::string& list, const Environment& environment) {
    std::vector<std::future<std::unique_ptr<Executor>>> opening;
    // Unlike a search, a split or a placement may use two workers on one device.
    std::istringstream items((list == "all" ? join(cluster::device_specs("all"), ",") : list) + ",");
    for (std::string item; std::getline(items, item, ',');) {
        if (trim(item).empty() && !list.empty()) {
            throw InputError("'{}' lacks a device between its commas: write it as cuda:0,cuda:1,cpu", list);
        }
        opening.push_back(
            std::async(std::launch::async, open_executor, std::string(trim(item)), environment.launch_timeout_ms, 1));
    }
    std::map<std::string, int> seen;
    for (auto& future : opening) {
        executors.push_back(owned.emplace_back(future.get()).get());
        const DeviceInfo& info = executors.back()->info();
        const int times = ++seen[info.spec];
        names.push_back(times == 1 ? info.spec : fmt::format("{} ({})", info.spec, times));
        std::ranges::for_each(info.notes, environment.notify);
        environment.notify(device_headline(info, !list.empty()));
    }
}

std::string Devices::description() const {
    std::vector<std::string> parts;
    std::ranges::transform(executors, std::back_inserter(parts),
                           [](const Executor* executor) { return executor->info().name; });
    return join(parts, " + ");
}

Json Devices::json() const {
    Json list = Json::array();
    for (const Executor* executor : executors) {
        list.push_back(device_to_json(executor->info()));
    }
    return list;
}

Json ChosenConfig::json() const {
    return {{"config", config_to_json(config)}, {"match", match()}};
}

ChosenJob::ChosenJob(const BoundJob& job, Executor& device, const Environment& given)
    : executor(device), environment(given), job_case(job, device.info()) {
    check_interrupt();
    context = job_case.context;
    winner = choose_from_store(job_case, environment);
    if (const fs::path lock = lock_path_of(job.job->path); !is_exact(winner) && fs::exists(lock)) {
        if (std::optional<Winner> locked = choose(read_lock(lock).winners(), job_case.query());
            !winner || is_exact(locked)) {
            winner = std::move(locked);
        }
    }
    config = winner ? winner->config : job_case.default_config;
}

Measurement ChosenJob::verify(const std::function<void(MeasureRequest&)>& adjust) {
    bool streamed = false;
    try {
        MeasureRequest request = job_case.verifier->prepare_or_throw(executor, config);
        request.sampling = {.max_samples = 0};
        adjust(request);
        streamed = request.streaming.has_value();
        return measure_verified(job_case, executor, config, request, environment);
    } catch (const NegativeAnswer& failure) {
        const std::string reason =
            streamed ? fmt::format("{}; if only with several streams, {}", failure.what(), slicing_hint)
                     : failure.what();
        if (!winner || is_exact(winner) || config == job_case.default_config) {
            throw NegativeAnswer("{}", reason);
        }
        environment.notify(
            fmt::format("Using the default, since {}, and here {}", describe_match(winner, context), reason));
    }
    winner.reset();
    config = job_case.default_config;
    return verify(adjust);
}

std::variant<Variant, std::string> ChosenJob::compile() const {
    Variant variant = job_case.resolver.resolve(config);
    if (const std::optional<Fault> fault = compile_variant(executor, variant)) {
        return fmt::format("{} fails ({}): {}", config.empty() ? "the kernel" : to_string(config),
                           name_of(fault->status), fault->reason);
    }
    return variant;
}

Hash ChosenJob::fingerprint() const {
    return Hasher()
        .add(context.fingerprint)
        .add(to_string(context.constants))
        .add(to_string(config))
        .add(context.device.name)
        .add(context.device.driver)
        .add(context.device.compiler)
        .finish();
}

} // namespace gputune
