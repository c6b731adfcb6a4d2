#include "tuner/engine/profile/job_profile.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/device/metrics.hpp"

#include "tuner/engine/selection.hpp"
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

namespace gputune {
namespace {

/// A parameter pinned by --set has one value, so try double and half of it instead.
std::vector<Value> values_of(const Parameter& parameter) {
    const auto* only = parameter.values.size() == 1 ? std::get_if<std::int64_t>(&parameter.values.front()) : nullptr;
    if (only == nullptr || *only < 1 || *only > INT32_MAX) {
        return parameter.values;
    }
    return {*only * 2, (*only + 1) / 2};
}

/// The launches after changing one parameter to its next value that yields any launches.
std::vector<Launch> launches_with_another(const JobCase& job_case, Config config, const Parameter& parameter) {
    Setting& setting = *std::ranges::find(config, parameter.name, &Setting::name);
    const Value current = setting.value;
    for (const Value& value : values_of(parameter)) {
        if (value == current) {
            continue;
        }
        setting.value = value;
        try {
            return job_case.resolver.resolve_without_data(config).launches;
        } catch (const InputError&) {
            // The constraints were not checked, so an expression may fail to evaluate here.
            continue;
        }
    }
    return {};
}

/// The kernels' profiles, with times if available, before diagnosis.
std::vector<KernelProfile> kernels_of(const Variant& variant, const std::vector<StepGroup>& groups,
                                      const DeviceInfo& device, const Measurement& measurement) {
    const std::vector<StepFacts> steps = describe_steps(variant, device);
    std::vector<KernelProfile> kernels;
    for (const StepGroup& group : groups) {
        KernelProfile& kernel = kernels.emplace_back(KernelProfile{steps.at(group.typical()), group.launches.size()});
        if (!measurement.step_ms.empty()) {
            std::vector<double> times;
            times.reserve(group.launches.size());
            for (const std::size_t launch : group.launches) {
                times.push_back(measurement.step_ms.at(launch));
            }
            kernel.facts.time_ms = median(times);
            kernel.total_ms = std::accumulate(times.begin(), times.end(), 0.0);
        }
        if (steps.size() == 1) {
            kernel.samples_ms = measurement.samples_ms;
        }
    }
    return kernels;
}

/// `work:` covers the whole job. It is divided among launches by their counted work, or else by their time.
std::optional<double> declared_part(std::optional<double> declared, const std::vector<KernelProfile>& kernels,
                                    const std::vector<double>& counted, std::size_t index) {
    double all_counted = 0;
    double all_ms = 0;
    for (std::size_t other = 0; other < kernels.size(); ++other) {
        all_counted += counted[other] * static_cast<double>(kernels[other].calls);
        all_ms += kernels[other].facts.time_ms * static_cast<double>(kernels[other].calls);
    }
    const double share = all_counted > 0 ? counted[index] / all_counted : kernels[index].facts.time_ms / all_ms;
    return declared ? std::optional(*declared * share) : std::nullopt;
}

std::vector<KernelRecord> records_of(const JobProfile& profile, const std::string& role) {
    std::vector<KernelRecord> records;
    for (const KernelProfile& kernel : profile.kernels) {
        KernelRecord& record = records.emplace_back(kernel_record(kernel));
        record.role = role;
        record.config = profile.config;
    }
    return records;
}

} // namespace

std::vector<StepGroup> group_steps(const Variant& variant) {
    std::vector<StepGroup> groups;
    std::map<std::tuple<std::size_t, std::size_t, Extent, Extent, std::int64_t>, std::size_t> numbers;
    for (std::size_t index = 0; index < variant.launches.size(); ++index) {
        const Launch& launch = variant.launches[index];
        const auto [entry, is_new] = numbers.emplace(
            std::tuple(launch.program, launch.kernel, launch.grid, launch.block, launch.shared), groups.size());
        (is_new ? groups.emplace_back() : groups[entry->second]).launches.push_back(index);
    }
    return groups;
}

std::vector<Knobs> find_knobs(const JobCase& job_case, const Config& config, const Variant& variant,
                              const std::vector<StepGroup>& groups) {
    std::vector<Knobs> knobs(groups.size());
    for (const Parameter& parameter : job_case.resolver.job().parameters) {
        const std::vector<Launch> others = launches_with_another(job_case, config, parameter);
        const Value& current = *find_setting(config, parameter.name);
        const std::vector<Value> values = values_of(parameter);
        for (std::size_t group = 0; group < groups.size(); ++group) {
            if (current <= std::ranges::min(values)) {
                knobs[group].at_lowest.insert(parameter.name);
            }
            if (current >= std::ranges::max(values)) {
                knobs[group].at_highest.insert(parameter.name);
            }
            const std::size_t index = groups[group].launches.front();
            if (index < others.size()) {
                const Launch& launch = variant.launches[index];
                (others[index].block != launch.block ? knobs[group].block
                 : others[index].grid != launch.grid ? knobs[group].grid
                                                     : knobs[group].code)
                    .push_back(parameter.name);
            }
        }
    }
    return knobs;
}

EstimateInputs footprint_of(const Variant& variant, std::size_t launch) {
    std::set<std::size_t> given;
    for (const Argument& argument : variant.launches.at(launch).arguments) {
        for (const ArgumentPart& part : argument.parts) {
            if (part.buffer) {
                given.insert(*part.buffer);
            }
        }
    }
    EstimateInputs inputs{.follows_another = launch > 0};
    for (std::size_t index = 0; index < variant.buffers.size(); ++index) {
        const auto bytes = static_cast<double>(variant.buffers[index].bytes());
        inputs.job_bytes += bytes;
        inputs.buffer_bytes += given.contains(index) ? bytes : 0;
    }
    return inputs;
}

JobProfiler::JobProfiler(Executor& executor, Store store, Environment environment, bool use_counters)
    : executor_(executor), store_(std::move(store)), environment_(std::move(environment)),
      use_counters_(use_counters && executor.info().kind == DeviceKind::cuda &&
                    environment_variable("GPUTUNE_COUNTERS") != "0") {}

void JobProfiler::measure_ceilings() {
    measured_ceilings_ = true;
    const bool on_gpu = executor_.info().kind == DeviceKind::cuda;
    Ceilings measured = ceilings_.value_or(Ceilings{});
    for (CeilingProbe& probe : ceiling_probes(executor_.info())) {
        const std::optional<Fault> unfit = compile_variant(executor_, probe.variant);
        const Reply reply =
            unfit ? Reply(*unfit)
                  : executor_.run(
                        MeasureRequest{.variant = probe.variant,
                                       .sampling = {.min_samples = 6, .max_samples = on_gpu ? 6 : 100, .budget_ms = 30},
                                       .verify = false},
                        {});
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            environment_.notify(
                fmt::format("The device's {} ceiling could not be measured: {}", probe.name, fault->reason));
            ceilings_ = rated_ceilings(executor_.info());
            return;
        }
        double& rate = (probe.is_memory ? measured.bytes_per_second : measured.flops_per_second)[probe.name];
        rate = std::max(rate, probe.amount / std::ranges::min(std::get<Measurement>(reply).samples_ms) * 1e3);
    }
    if (!on_gpu) {
        // A closer cache level is never slower, so correct any measurement that says it is.
        Amounts& rates = measured.bytes_per_second;
        rates["cache"] = std::max(rates["cache"], rates["dram"]);
        rates["l1"] = std::max(rates["l1"], rates["cache"]);
    }
    save_ceilings(store_, executor_.info(), {measured.bytes_per_second, measured.flops_per_second});
    ceilings_ = measured;
}

const Ceilings& JobProfiler::ceilings() {
    if (!ceilings_) {
        if (const std::optional<CeilingRecord> stored = stored_ceilings(store_, executor_.info())) {
            ceilings_ = {stored->bytes_per_second, stored->flops_per_second};
        } else {
            measure_ceilings();
        }
    }
    return *ceilings_;
}

std::vector<CounterReading> JobProfiler::read_counters(const Variant& variant, const std::vector<std::size_t>& steps) {
    if (!use_counters_) {
        return {};
    }
    Reply reply = executor_.run(CountersRequest{variant, steps}, {});
    std::string reason;
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        reason = "the kernel failed while they were being read: " + fault->reason;
    } else {
        std::vector<CounterReading> readings = std::get<CountersRequest::Answer>(std::move(reply));
        const auto lacking = std::ranges::find_if(readings, [](const auto& one) { return one.values.empty(); });
        if (lacking == readings.end()) {
            return readings;
        }
        reason = lacking->missing;
    }
    use_counters_ = false;
    environment_.notify(fmt::format("Verdicts are estimates, since there are no hardware counters: {}.", reason));
    return {};
}

std::vector<WorkCount> JobProfiler::count_work(Variant variant, const std::vector<std::size_t>& steps) {
    for (Program& program : variant.programs) {
        program.request.instrumentation = Instrumentation::counting;
        program.binary.reset();
    }
    const std::optional<Fault> unfit = compile_variant(executor_, variant);
    Reply reply = unfit ? Reply(*unfit) : executor_.run(CountRequest{std::move(variant)}, {});
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        environment_.notify(fmt::format(
            "The kernel's work could not be counted, so state it in the job with `work: {{flops, bytes}}`: {}",
            fault->reason));
        return {};
    }
    std::vector<WorkCount> counts;
    counts.reserve(steps.size());
    for (const std::size_t step : steps) {
        counts.push_back(std::get<CountRequest::Answer>(reply).at(step));
    }
    return counts;
}

JobProfile JobProfiler::measure(const JobCase& job_case, const Config& config, const Sampling& sampling) {
    const DeviceInfo& device = executor_.info();
    MeasureRequest request = job_case.verifier->prepare_or_throw(executor_, config);
    request.sampling = sampling;
    const Variant& variant = request.variant;
    const Measurement measurement = measure_verified(job_case, executor_, config, request, environment_);
    const std::vector<StepGroup> groups = group_steps(variant);
    std::vector<std::size_t> typical;
    std::ranges::transform(groups, std::back_inserter(typical), &StepGroup::typical);
    JobProfile profile{job_case.context,
                       config,
                       measurement.samples_ms,
                       job_case.verifier->truth(),
                       kernels_of(variant, groups, device, measurement),
                       measurement.checks};
    profile.ceilings = ceilings();
    profile.counters = read_counters(variant, typical);
    const auto shows_halves = [](const CounterReading& counters) {
        return amount_of(counters.values, metric::executed("hfma")) > 0;
    };
    if (profile.counters.empty() || std::ranges::any_of(profile.counters, shows_halves)) {
        profile.counts = count_work(variant, typical);
    }

    // Other programs disturb CPU times, so there the fastest launch is compared with ceilings measured alike.
    const double undisturbed =
        device.kind == DeviceKind::cpu ? std::ranges::min(profile.samples_ms) / median(profile.samples_ms) : 1;
    const auto figures_of = [&](std::size_t index, std::optional<double> flops, std::optional<double> bytes) {
        const auto counted = profile.counts.empty() ? std::nullopt : std::optional(profile.counts[index]);
        if (!profile.counters.empty()) {
            Figures figures = figures_from_counters(profile.counters[index], counted);
            apply_declared_work(figures, flops, bytes);
            return figures;
        }
        EstimateInputs inputs = footprint_of(variant, typical[index]);
        inputs.time_ms = profile.kernels[index].facts.time_ms * undisturbed;
        inputs.counted = counted;
        inputs.declared_flops = flops;
        inputs.declared_bytes = bytes;
        return estimate_figures(inputs, device, profile.ceilings);
    };
    std::vector<double> flops;
    std::vector<double> bytes;
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Figures counted = figures_of(index, {}, {});
        if (!measured_ceilings_ && device.kind == DeviceKind::cpu && beats_ceilings(counted, profile.ceilings)) {
            // The stored ceilings were measured while the machine was busy.
            measure_ceilings();
            profile.ceilings = ceilings();
        }
        flops.push_back(sum_of(counted.flops));
        bytes.push_back(counted.dram_bytes);
    }
    const DeclaredWork declared = job_case.resolver.work(config);
    const std::vector<Knobs> knobs = find_knobs(job_case, config, variant, groups);
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const Figures figures = figures_of(index, declared_part(declared.flops, profile.kernels, flops, index),
                                           declared_part(declared.bytes, profile.kernels, bytes, index));
        KernelProfile& kernel = profile.kernels[index];
        kernel.diagnosis = diagnose(kernel.facts, figures, device, profile.ceilings, knobs[index]);
    }
    return profile;
}

void JobProfiler::save(const JobProfile& profile, const JobCase& job_case, const std::string& role) const {
    save_profile(store_, {.context = profile.context,
                          .commit = git_commit_of(job_case.job().path),
                          .kernels = records_of(profile, role)});
}

JobProfile JobProfiler::profile(const JobCase& job_case, const Config& config, const std::string& role) {
    JobProfile found = measure(job_case, config, {.min_samples = 10, .max_samples = 50, .budget_ms = 50});
    save(found, job_case, role);
    return found;
}

std::vector<KernelRecord> JobProfiler::verdicts(const JobCase& job_case, const Config& config,
                                                const std::string& role) {
    std::vector<KernelRecord> stored = stored_profile(store_, job_case.context).kernels;
    std::erase_if(stored, [&](const KernelRecord& kernel) {
        return kernel.role != role || !same_settings(kernel.config, config);
    });
    if (!stored.empty()) {
        return stored;
    }
    const JobProfile found = measure(job_case, config, {.max_samples = 10, .budget_ms = 20});
    save(found, job_case, role);
    return records_of(found, role);
}

void profile_job(const Job& job, Executor& executor, const ProfileRequest& request, const Environment& environment,
                 const std::function<void(JobProfile)>& profiled) {
    const std::vector<BoundJob> cases = bind_job(job, executor.info());
    JobProfiler profiler(executor, Store::open_to_write(environment.store), environment, request.use_counters);
    if (request.measure_ceilings) {
        profiler.measure_ceilings();
    }
    for (const BoundJob& one : cases) {
        const JobCase job_case(one, executor.info());
        const std::optional<Winner> winner = choose_from_store(job_case, environment);
        if (request.best && !is_exact(winner)) {
            throw NegativeAnswer("the store has no winner for {} as it is now, on this device: run `gputune tune {}`",
                                 job_case.title(), job.path.filename().string());
        }
        if (job_case.default_replaced && !request.best) {
            environment.notify(
                "The job's `default` breaks a constraint here, so the first valid configuration is used instead.");
        }
        profiled(request.best ? profiler.profile(job_case, winner->config, "tuned")
                              : profiler.profile(job_case, job_case.default_config,
                                                 job.displaced_defaults.empty() ? "default" : ""));
        std::ranges::for_each(job_case.verifier->notes(), environment.notify);
    }
}

void compile_job(const Job& job, Executor& executor, const std::function<void(JobProfile)>& compiled) {
    for (const BoundJob& one : bind_job(job, executor.info())) {
        const JobCase job_case(one, executor.info());
        const Config& config = job_case.default_config;
        Variant variant = job_case.resolver.resolve_without_data(config);
        if (const std::optional<Fault> fault = compile_variant(executor, variant)) {
            throw NegativeAnswer("the kernel failed ({}): {}", name_of(fault->status), fault->reason);
        }
        const std::vector<StepGroup> groups = group_steps(variant);
        const std::vector<Knobs> knobs = find_knobs(job_case, config, variant, groups);
        JobProfile profile{job_case.context, config, {}, {}, kernels_of(variant, groups, executor.info(), {})};
        for (std::size_t index = 0; index < groups.size(); ++index) {
            KernelProfile& kernel = profile.kernels[index];
            kernel.diagnosis = diagnose(kernel.facts, std::nullopt, executor.info(), {}, knobs[index]);
        }
        compiled(std::move(profile));
    }
}

std::optional<double> mix_intensity_of(const std::vector<KernelRecord>& kernels) {
    // The value is a ratio, so use a geometric mean, weighted by each kernel's time.
    double weighted_logs = 0;
    double total_ms = 0;
    for (const KernelRecord& kernel : kernels) {
        const Json details = Json::parse(kernel.details);
        if (!details.contains("mix_intensity")) {
            return std::nullopt;
        }
        weighted_logs += kernel.total_ms * std::log(std::max(1e-4, details["mix_intensity"].get<double>()));
        total_ms += kernel.total_ms;
    }
    return total_ms > 0 ? std::optional(std::exp(weighted_logs / total_ms)) : std::nullopt;
}

} // namespace gputune
