#include "tool/session/subject.hpp"

#include "profiler/base/interrupt.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"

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

} // namespace

Space space_of(const BoundJob& job, const DeviceInfo& device) {
    return {all_parameters(job, device), job.constraints, job.scope};
}

Subject::Subject(const BoundJob& job, const DeviceInfo& device) : resolver(job), space(space_of(job, device)) {
    space.require_not_empty();
    const std::optional<Config> given = job.default_config.empty() ? std::nullopt : complete_default(job, device);
    default_config = given ? *given : space.config(space.first());
    default_replaced = !given && !job.default_config.empty();

    context = {job.name, job.case_name, resolver.fingerprint(default_config), resolver.source_hash(), job.constants,
               {},       device};
    for (const StepSpec& step : job.job->pipeline.steps) {
        context.kernels.push_back(step.kernel);
    }
}

std::vector<Config> Subject::defaults() const {
    constexpr std::size_t stand_ins = 4;
    std::vector<Config> configs = {default_config};
    for (std::size_t row = 0; space.listed() && row < std::min(space.size(), stand_ins); ++row) {
        if (Config config = space.config(space.row(row)); config != default_config) {
            configs.push_back(std::move(config));
        }
    }
    return configs;
}

std::string Subject::title() const {
    return context.case_name.empty() ? context.job : fmt::format("{} ({})", context.job, context.case_name);
}

std::unique_ptr<Station> open_chosen_station(const CommonOptions& options) {
    catch_interrupts();
    std::unique_ptr<Station> station = open_station(options.device, options.timeout_ms());
    for (const std::string& note : station->info().notes) {
        say(note);
    }
    return station;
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
