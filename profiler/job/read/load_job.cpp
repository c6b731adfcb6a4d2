#include "profiler/job/read/load_job.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/t1.hpp"
#include "profiler/job/read/terms.hpp"
#include "profiler/job/read/yaml_job.hpp"

#include "profiler/job/pipeline_walk.hpp"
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

void check_fixed(const Expression& expression, const JobNames& names) {
    for (const std::string& parameter : names.parameters) {
        if (expression.uses(parameter)) {
            expression.fail(fmt::format("only constants can be used here, and {} is a parameter", parameter));
        }
    }
    expression.check_names(names.constants);
}

void check_contents(const Expression& expression, const Pipeline& pipeline, const JobNames& names) {
    std::vector<std::string> known = names.all();
    known.emplace_back("i");
    for (const auto& scalar : scalars_of(pipeline)) {
        known.push_back(scalar.first);
    }
    for (const BufferSpec& buffer : pipeline.buffers) {
        known.push_back(buffer.name);
        if (expression.uses(buffer.name) && names.knows(buffer.name)) {
            expression.fail(fmt::format("'{}' is both a buffer and a constant or parameter; rename one", buffer.name));
        }
        if (expression.uses(buffer.name) && !buffer.fill) {
            expression.fail(
                fmt::format("this sees what buffers hold before the launch, and '{}' has no 'fill'", buffer.name));
        }
    }
    expression.check_names(known);
}

void check_buffer_name(const Pipeline& pipeline, const std::string& name, const std::string& place) {
    if (find_buffer(pipeline, name) == nullptr) {
        std::vector<std::string> known;
        std::ranges::transform(pipeline.buffers, std::back_inserter(known), &BufferSpec::name);
        throw InputError("{}: no buffer is called '{}'{}", place, name, spelling_hint(name, known));
    }
}

void check_pipeline(const Pipeline& pipeline, const JobNames& names) {
    const std::vector<std::string> known = names.all();
    walk(pipeline, {[&](const Expression& expression, Role role) {
             if (role == Role::contents && !expression.names().empty()) {
                 check_contents(expression, pipeline, names);
             } else {
                 expression.check_names(known);
             }
         }});
    for (const BufferSpec& buffer : pipeline.buffers) {
        if (!buffer.feeds.empty()) {
            check_buffer_name(pipeline, buffer.feeds, buffer.place);
        }
    }
    for (const StepSpec& step : pipeline.steps) {
        for (const std::string& name : step.swap) {
            check_buffer_name(pipeline, name, step.place);
        }
    }
}

void check_parameters(const Job& job, const JobNames& names) {
    for (const ParameterSpec& parameter : job.parameters) {
        for (const Expression& value : parameter.values) {
            check_fixed(value, names);
        }
        for (const ProgramSpec& program : job.pipeline.programs) {
            const auto twin = std::ranges::find(program.defines, parameter.name, &NamedExpression::name);
            if (twin != program.defines.end() && parameter.macro.value_or(true)) {
                throw InputError("{}: '{}' is both a parameter and a define; remove one", twin->value.place(),
                                 parameter.name);
            }
        }
    }
    std::ranges::for_each(job.displaced_defaults, [&](const auto& setting) { check_fixed(setting.value, names); });
    for (const NamedExpression& setting : job.defaults) {
        if (std::ranges::count(names.parameters, setting.name) == 0) {
            throw InputError("{}: the default sets '{}', which is not a parameter{}", setting.value.place(),
                             setting.name, spelling_hint(setting.name, names.parameters));
        }
        check_fixed(setting.value, names);
    }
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

void check_job(const Job& job) {
    const JobNames names = names_in(job);
    const auto check_constants = [&](const std::vector<NamedExpression>& constants) {
        std::ranges::for_each(constants, [&](const auto& constant) { check_fixed(constant.value, names); });
    };
    check_constants(job.constants);
    std::ranges::for_each(job.cases, check_constants);
    check_parameters(job, names);
    std::vector<std::string> known = names.all();
    for (const Expression& constraint : job.constraints) {
        constraint.check_names(known);
    }
    job.flops.value_or(Expression()).check_names(known);
    job.bytes.value_or(Expression()).check_names(known);
    if (job.objective) {
        known.emplace_back("time");
        job.objective->check_names(known);
        if (!job.objective->uses("time")) {
            job.objective->fail("the objective must use 'time', as in time / STEPS");
        }
    }
    check_pipeline(job.pipeline, names);
    if (job.reference) {
        check_pipeline(*job.reference, names);
        const auto is_paired = [&](const BufferSpec& buffer) { return find_buffer(job.pipeline, buffer.name); };
        if (std::ranges::none_of(job.reference->buffers, is_paired)) {
            throw InputError("{}: the reference shares no buffer's name with the job, so it would verify nothing",
                             job.reference->steps.front().place);
        }
    }
}

} // namespace gputune
