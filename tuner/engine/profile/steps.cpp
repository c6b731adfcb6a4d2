#include "tuner/engine/profile/steps.hpp"

#include <algorithm>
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

} // namespace gputune
