#include "profiler/job/pipeline_walk.hpp"

#include <fmt/format.h>

#include "profiler/base/error.hpp"
#include "profiler/job/job_limits.hpp"
#include <algorithm>

namespace gputune {
namespace {

void walk_optional(const std::optional<Expression>& expression, const PipelineVisitor& visitor) {
    visitor.fact(expression ? "given" : "absent");
    if (expression) {
        visitor.expression(*expression, Role::setup);
    }
}

void walk_data(const DataSpec& data, Role formula_role, const PipelineVisitor& visitor) {
    visitor.fact(fmt::format("data {} {}", static_cast<int>(data.kind), data.terms.size()));
    const bool formula = data.kind == DataSpec::Kind::formula;
    for (const Expression& term : data.terms) {
        visitor.expression(term, data.kind == DataSpec::Kind::file ? Role::file : formula ? formula_role : Role::setup);
    }
}

void walk_buffer(const BufferSpec& buffer, const PipelineVisitor& visitor) {
    visitor.fact(fmt::format("buffer {} {} {} {}", buffer.name, static_cast<int>(buffer.verify),
                             static_cast<int>(buffer.merge), buffer.feeds));
    if (const auto& tolerance = buffer.tolerance) {
        visitor.fact(fmt::format("{} {} {}", tolerance->relative, tolerance->absolute, tolerance->rms_share));
    }
    visitor.expression(buffer.type, Role::setup);
    walk_optional(buffer.size, visitor);
    walk_optional(buffer.per_block, visitor);
    walk_optional(buffer.halo, visitor);
    walk_data(buffer.fill, Role::contents, visitor);
    walk_data(buffer.expect, Role::contents, visitor);
}

void walk_arguments(const std::vector<ArgumentSpec>& arguments, const PipelineVisitor& visitor) {
    visitor.fact(std::to_string(arguments.size()));
    for (const ArgumentSpec& argument : arguments) {
        visitor.fact(fmt::format("argument {} {} {}", static_cast<int>(argument.kind), argument.name, argument.buffer));
        visitor.expression(argument.type, Role::setup);
        walk_data(argument.value, Role::setup, visitor);
        walk_arguments(argument.fields, visitor);
    }
}

void gather_scalars(const std::vector<ArgumentSpec>& arguments, const std::string& prefix,
                    std::map<std::string, const ArgumentSpec*>& scalars) {
    for (const ArgumentSpec& argument : arguments) {
        if (argument.kind == ArgumentSpec::Kind::value) {
            scalars.emplace(prefix + argument.name, &argument);
            scalars.emplace(argument.name, &argument);
        }
        gather_scalars(argument.fields, prefix + argument.name + ".", scalars);
    }
}

} // namespace

void walk(const Pipeline& pipeline, const PipelineVisitor& visitor) {
    for (const ProgramSpec& program : pipeline.programs) {
        visitor.fact(fmt::format("program {} {} {}", static_cast<int>(program.compiler), program.adjust != nullptr,
                                 fmt::join(program.options, "\n")));
        for (const NamedExpression& define : program.defines) {
            visitor.fact(define.name);
            visitor.expression(define.value, Role::setup);
        }
        for (const BufferSpec& symbol : program.symbols) {
            walk_buffer(symbol, visitor);
        }
    }
    for (const StepSpec& step : pipeline.steps) {
        visitor.fact(
            fmt::format("step {} {} {} {}", step.program, step.kernel, step.grid.size(), fmt::join(step.swap, "\n")));
        for (const auto* axes : {&step.grid, &step.block}) {
            for (const Expression& axis : *axes) {
                visitor.expression(axis, Role::shape);
            }
        }
        visitor.expression(step.shared, Role::shape);
        walk_optional(step.repeat, visitor);
        walk_arguments(step.arguments, visitor);
    }
    for (const BufferSpec& buffer : pipeline.buffers) {
        walk_buffer(buffer, visitor);
    }
}

std::map<std::string, const ArgumentSpec*> scalars_of(const Pipeline& pipeline) {
    std::map<std::string, const ArgumentSpec*> scalars;
    for (const StepSpec& step : pipeline.steps) {
        gather_scalars(step.arguments, "", scalars);
    }
    return scalars;
}

const BufferSpec* find_buffer(const Pipeline& pipeline, std::string_view name) {
    const auto found = std::ranges::find(pipeline.buffers, name, &BufferSpec::name);
    return found == pipeline.buffers.end() ? nullptr : &*found;
}

std::vector<Value> list_values(const DataSpec& data, const Scope& scope) {
    std::vector<Value> all;
    for (const Expression& term : data.terms) {
        std::ranges::move(term.values(scope), std::back_inserter(all));
        if (all.size() > job_limits::listed_numbers) {
            throw InputError("{}: this lists more numbers than the limit of {}; use an expression in i, or a file",
                             data.place, job_limits::listed_numbers);
        }
    }
    return all;
}

} // namespace gputune
