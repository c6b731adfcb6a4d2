#include "profiler/job/job.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/job_checks.hpp"
#include "profiler/job/t1.hpp"
#include "profiler/job/terms.hpp"
#include "profiler/job/yaml_job.hpp"

#include <algorithm>

namespace gputune {
namespace {

void apply_set(Job& job, const std::string& set) {
    const std::size_t equals = set.find('=');
    const std::string name(trim(set.substr(0, equals)));
    if (equals == std::string::npos || trim(set.substr(equals + 1)).empty()) {
        throw InputError("--set {}: write NAME=VALUE", set);
    }
    const JobNames names = names_in(job);
    const YamlNode text{.kind = YamlNode::Kind::scalar,
                        .file = std::make_shared<const std::string>("--set " + name),
                        .scalar = std::string(trim(set.substr(equals + 1)))};
    const Expression value = read_value(text, names);
    const auto has_name = [&](const auto& named) { return named.name == name; };
    if (const auto parameter = std::ranges::find_if(job.parameters, has_name); parameter != job.parameters.end()) {
        const auto usual = std::ranges::find_if(job.defaults, has_name);
        if (!parameter->values.empty() && std::ranges::none_of(job.displaced_defaults, has_name)) {
            job.displaced_defaults.push_back({name, usual != job.defaults.end() ? usual->value : parameter->values[0]});
        }
        parameter->values = {value};
        parameter->place = text.place();
        std::erase_if(job.defaults, has_name);
        return;
    }
    bool replaced = false;
    const auto replace_in = [&](std::vector<NamedExpression>& constants) {
        if (const auto constant = std::ranges::find_if(constants, has_name); constant != constants.end()) {
            constant->value = value;
            replaced = true;
        }
    };
    replace_in(job.constants);
    std::ranges::for_each(job.cases, replace_in);
    if (!replaced) {
        throw InputError("--set {}: the job has no constant or parameter called '{}'{}", set, name,
                         spelling_hint(name, names.all()));
    }
}

Job read_job(const std::string& shown_path, const std::string& text) {
    if (text.find("\"ConfigurationSpace\"") != std::string::npos ||
        text.find("\"KernelSpecification\"") != std::string::npos) {
        return read_t1_job(shown_path, text);
    }
    return read_yaml_job(shown_path, text);
}

} // namespace

Job load_job(const fs::path& path, const std::vector<std::string>& sets, const Locator& locate) {
    if (path.empty() || path.extension() == ".cu" || path.extension() == ".cuh") {
        throw InputError("'{0}' is not a job's file; gputune init KERNEL.cu writes one", path.string());
    }
    const fs::path whole = locate.folder(fs::absolute(path).parent_path()) / path.filename();
    Job job = read_job(path, read_settings(locate(whole), path));
    job.path = whole;
    job.locate = locate;
    job.name = job.name.empty() ? path.stem().string() : job.name;
    for (const std::string& set : sets) {
        apply_set(job, set);
    }
    check_job(job);
    return job;
}

} // namespace gputune
