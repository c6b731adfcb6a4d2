#include "profiler/job/read/load_job.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/job_checks.hpp"
#include "profiler/job/read/t1.hpp"
#include "profiler/job/read/terms.hpp"
#include "profiler/job/read/yaml_job.hpp"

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

Job read_job(const fs::path& path, const std::string& shown_path) {
    const std::string text =
        read_settings(path, shown_path, job_limits::file_bytes,
                      "long lists of data belong in a .npy file, and a file of results after --replay");
    const YamlNode root = parse_yaml(text, shown_path);
    if (root.kind != YamlNode::Kind::map) {
        root.fail(
            "this is not a job, which has keys such as 'source:' and 'kernel:'; gputune init KERNEL.cu writes one");
    }
    if (root.find("results") != nullptr || root.find("tune_params_keys") != nullptr) {
        root.fail("this is a file of results, and not a job; search it with gputune tune --replay");
    }
    const bool t1 = root.find("ConfigurationSpace") != nullptr || root.find("KernelSpecification") != nullptr;
    return t1 ? read_t1_job(root) : read_yaml_job(root);
}

} // namespace

Job load_job(const fs::path& path, const std::vector<std::string>& sets, const Locator& locate) {
    if (path.empty() || path.extension() == ".cu" || path.extension() == ".cuh") {
        throw InputError("'{0}' is not a job's file; gputune init KERNEL.cu writes one", path.string());
    }
    const fs::path whole = locate.folder(fs::absolute(path).parent_path()) / path.filename();
    Job job = read_job(locate(whole), path);
    job.path = whole;
    job.locate = locate;
    job.name = job.name.empty() ? path.stem().string() : job.name;
    job.as_written = sets.empty() ? nullptr : std::make_shared<const Job>(job);
    for (const std::string& set : sets) {
        apply_set(job, set);
    }
    check_job(job);
    return job;
}

} // namespace gputune
