#include "tuner/engine/job_case.hpp"

#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"

#include <nlohmann/json.hpp>

namespace gputune {
namespace {

std::vector<Parameter> all_parameters(const BoundJob& job, const DeviceInfo& device) {
    std::vector<Parameter> parameters = job.parameters;
    parameters.insert(parameters.end(), device.parameters.begin(), device.parameters.end());
    return parameters;
}

/// The first valid configuration that has the values which `default:` gives.
std::optional<Config> complete_default(const BoundJob& job, const DeviceInfo& device) {
    std::vector<Parameter> parameters = all_parameters(job, device);
    for (Parameter& parameter : parameters) {
        if (const Value* given = find_setting(job.default_config, parameter.name)) {
            parameter.values = {*given};
        }
    }
    const Space pinned(std::move(parameters), job.constraints, job.scope);
    return pinned.empty() ? std::nullopt : std::optional(pinned.config(pinned.first()));
}

/// The job's parameters in its default configuration, as they would be without --set.
Config default_in_file(const BoundJob& job, const DeviceInfo& device, Config config) {
    if (!job.job->displaced_defaults.empty()) {
        BoundJob written = bind_at(*job.job->as_written, job.constants, device);
        std::optional<Config> given = complete_default(written, device);
        written.default_config.clear();
        config = given ? *given : complete_default(written, device).value_or(config);
    }
    config.resize(job.parameters.size());
    return config;
}

} // namespace

Space space_of(const BoundJob& job, const DeviceInfo& device) {
    return {all_parameters(job, device), job.constraints, job.scope};
}

JobCase::JobCase(const BoundJob& bound, const DeviceInfo& device) : resolver(bound), space(space_of(bound, device)) {
    space.require_not_empty();
    const std::optional<Config> given = bound.default_config.empty() ? std::nullopt : complete_default(bound, device);
    default_config = given ? *given : space.config(space.first());
    default_replaced = !given && !bound.default_config.empty();

    context = {bound.name,
               bound.case_name,
               resolver.fingerprint(default_config),
               resolver.source_hash(),
               bound.constants,
               {},
               device,
               resolver.fingerprint(default_config, true),
               resolver.source_hash(true)};
    std::ranges::transform(job().pipeline.steps, std::back_inserter(context.kernels), &StepSpec::kernel);

    outline = {
        {}, job().parameters, default_in_file(bound, device, default_config), bound.constraints, job().pipeline.steps};
    std::ranges::copy_if(bound.formulas, std::back_inserter(outline.derived),
                         [](const NamedExpression& constant) { return !constant.value.names().empty(); });

    // If the job has no default, any of the first few configurations may serve as the golden configuration.
    constexpr std::size_t stand_ins = 4;
    std::vector<Config> defaults = {default_config};
    for (std::size_t row = 0; space.listed() && row < std::min(space.size(), stand_ins); ++row) {
        if (Config config = space.config(space.row(row)); config != default_config) {
            defaults.push_back(std::move(config));
        }
    }
    verifier = std::make_shared<Verifier>(resolver, std::move(defaults));
}

RunSpec JobCase::run_spec(const Environment& environment) const {
    RunSpec spec{.parameters = space.parameters(),
                 .space = space.count(),
                 .files = resolver.source_files(),
                 .job_default = outline.default_config,
                 .timeout_ms = environment.launch_timeout_ms};
    std::ranges::transform(outline.constraints, std::back_inserter(spec.constraints), &Expression::text);
    return spec;
}

std::string git_commit_of(const fs::path& file) {
    // `env` turns a missing git into a failure like any other.
    const Finished described = run_command({.arguments = {"env", "git", "--no-optional-locks", "describe", "--always",
                                                          "--abbrev=12", "--exclude=*", "--dirty=+"},
                                            .directory = fs::absolute(file).parent_path()});
    return described.status == 0 ? std::string(trim(described.out)) : "";
}

Json device_to_json(const DeviceInfo& device) {
    return {{"spec", device.spec},     {"name", device.name},         {"architecture", device.architecture},
            {"driver", device.driver}, {"compiler", device.compiler}, {"timer", device.timer}};
}

} // namespace gputune
