#include "profiler/job/read/job_checks.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/pipeline_walk.hpp"
#include "profiler/job/read/terms.hpp"

#include <algorithm>

namespace gputune {
namespace {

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
