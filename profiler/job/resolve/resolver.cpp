#include "profiler/job/resolve/resolver.hpp"

#include "profiler/base/error.hpp"
#include "profiler/job/pipeline_walk.hpp"
#include "profiler/job/resolve/variant_builder.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

namespace gputune {
namespace {

constexpr std::size_t spare_blob_bytes = std::size_t{256} << 20U;

/// The names that change what a reference computes, and not just how it is launched.
std::set<std::string> names_that_matter_to(const Pipeline& reference, const std::vector<Parameter>& parameters) {
    std::set<std::string> names;
    walk(reference, {[&](const Expression& expression, Role role) {
             if (role != Role::shape) {
                 names.insert(expression.names().begin(), expression.names().end());
             }
         }});
    for (const Parameter& parameter : parameters) {
        for (const StepSpec& step : reference.steps) {
            if (kernel_names(step.kernel, parameter.name)) {
                names.insert(parameter.name);
            }
        }
    }
    return names;
}

bool meets_constraints(const BoundJob& job, const Config& config) {
    const Scope scope = Scope(job.scope).add(config);
    return std::ranges::all_of(job.constraints, [&](const Expression& rule) { return rule.truth(scope); });
}

/// Whether outputs are verified against the default. Inputs count only if no buffer has an `expect` or a reference.
bool default_is_truth(const Job& job) {
    const auto has_truth = [&](const BufferSpec& buffer) {
        return buffer.expect || (job.reference && find_buffer(*job.reference, buffer.name) != nullptr);
    };
    const auto is_bare_output = [&](const BufferSpec& buffer) {
        return !buffer.fill && buffer.verify != Verify::never && !has_truth(buffer);
    };
    return std::ranges::none_of(job.pipeline.buffers, has_truth) ||
           std::ranges::any_of(job.pipeline.buffers, is_bare_output);
}

} // namespace

struct Resolver::State {
    explicit State(BoundJob bound) : job(std::move(bound)), own(load_pipeline(job, job.job->pipeline)) {
        if (job.job->reference) {
            reference = load_pipeline(job, *job.job->reference);
            followed = names_that_matter_to(*job.job->reference, job.parameters);
        }
    }

    [[nodiscard]] std::vector<const LoadedPipeline*> pipelines() const {
        return reference ? std::vector{&own, &*reference} : std::vector{&own};
    }

    BoundJob job;
    LoadedPipeline own;
    std::optional<LoadedPipeline> reference;
    std::set<std::string> followed;
    std::mutex data_mutex;
    DataStore data{DataFiles(job), BlobCache(spare_blob_bytes)};
};

Resolver::Resolver(BoundJob job) {
    if (!job.job->cannot_run.empty()) {
        throw InputError("{}", job.job->cannot_run);
    }
    state_ = std::make_shared<State>(std::move(job));
}

const BoundJob& Resolver::job() const {
    return state_->job;
}

Variant Resolver::resolve(const Config& config, int draw) const {
    const std::scoped_lock lock(state_->data_mutex);
    return build_variant(job(), state_->own, config, &state_->data, draw);
}

bool Resolver::has_random_fills() const {
    const auto is_random = [](const BufferSpec& buffer) {
        return buffer.fill.kind == DataSpec::Kind::uniform || buffer.fill.kind == DataSpec::Kind::normal;
    };
    const Pipeline& pipeline = job().job->pipeline;
    return std::ranges::any_of(pipeline.buffers, is_random) ||
           std::ranges::any_of(pipeline.programs, [&](const ProgramSpec& program) {
               return std::ranges::any_of(program.symbols, is_random);
           });
}

Variant Resolver::resolve_without_data(const Config& config) const {
    return build_variant(job(), state_->own, config, nullptr);
}

std::optional<Variant> Resolver::reference(const Config& config, int draw) const {
    if (!state_->reference) {
        return std::nullopt;
    }
    Config steady;
    Config given;
    for (const Parameter& parameter : job().parameters) {
        const Value* asked = find_setting(config, parameter.name);
        const Value* usual = find_setting(job().default_config, parameter.name);
        usual = usual != nullptr ? usual : &parameter.values.front();
        given.push_back({parameter.name, asked != nullptr ? *asked : *usual});
        steady.push_back(state_->followed.contains(parameter.name) ? given.back() : Setting{parameter.name, *usual});
    }
    const std::scoped_lock lock(state_->data_mutex);
    return build_variant(job(), *state_->reference, meets_constraints(job(), steady) ? steady : given, &state_->data,
                         draw);
}

Config Resolver::trusted(const Config& default_config) const {
    Config config = default_config;
    for (const NamedExpression& displaced : job().job->displaced_defaults) {
        const auto setting = std::ranges::find(config, displaced.name, &Setting::name);
        if (const std::vector<Value> values = displaced.value.values(job().scope);
            setting != config.end() && !values.empty()) {
            setting->value = values.front();
        }
    }
    return meets_constraints(job(), config) ? config : default_config;
}

double Resolver::score(const Config& config, double time_ms) const {
    const std::optional<Expression>& objective = job().job->objective;
    if (!objective || !(time_ms > 0) || std::isinf(time_ms)) {
        return time_ms;
    }
    Scope scope = Scope(job().scope).add(config);
    const double score = objective->number(scope.set("time", time_ms));
    if (!std::isfinite(score) || score <= 0 || objective->number(scope.set("time", 2 * time_ms)) <= score) {
        objective->fail(fmt::format("the search lowers the objective, so it must be above zero and rise with time, as "
                                    "time / STEPS does; for {} it is {}",
                                    to_string(config), score));
    }
    return score;
}

DeclaredWork Resolver::work(const Config& config) const {
    const Scope scope = Scope(job().scope).add(config);
    const auto amount = [&](const std::optional<Expression>& expression) {
        const auto number = expression ? std::optional(expression->number(scope)) : std::nullopt;
        if (number && (!std::isfinite(*number) || *number < 0)) {
            expression->fail("an amount of work must not be negative");
        }
        return number;
    };
    return {amount(job().job->flops), amount(job().job->bytes)};
}

Hash Resolver::fingerprint(const Config& default_config, bool verbatim) const {
    const Job& spec = *job().job;
    const std::scoped_lock lock(state_->data_mutex);
    Hasher hasher;
    const auto add_constant = [&](std::string_view name) {
        if (const Scope::Meaning* meaning = job().scope.find(name)) {
            hasher.add(to_string(std::get<Value>(*meaning)));
        }
    };
    const auto add_expression = [&](const Expression& expression, Role role) {
        if (role == Role::file) {
            const std::string name = to_string(expression.value(job().scope));
            hasher.add(name).add(state_->data.files.recipe(name, expression.place()));
            return;
        }
        // 0x100 and 256 are one number, however they are spelt.
        const bool literal = expression.names().empty() && role != Role::contents;
        for (const Value& value : literal ? expression.values({}) : std::vector<Value>{expression.text()}) {
            hasher.add(to_string(value));
        }
        std::ranges::for_each(expression.names(), add_constant);
    };
    for (const LoadedPipeline* pipeline : state_->pipelines()) {
        walk(*pipeline->spec, {add_expression, [&](std::string_view fact) { hasher.add(fact); }});
        for (const LoadedPipeline::Program& program : pipeline->programs) {
            hasher.add(verbatim ? program.loaded.contents : program.loaded.tokens);
            std::ranges::for_each(program.macros, [&](const std::string& name) { hasher.add(name); });
        }
        for (const StepSpec& step : pipeline->spec->steps) {
            for (const Setting& constant : job().constants) {
                add_constant(kernel_names(step.kernel, constant.name) ? constant.name : "");
            }
        }
    }
    if (spec.tolerance) {
        hasher.add(
            fmt::format("{} {} {}", spec.tolerance->relative, spec.tolerance->absolute, spec.tolerance->rms_share));
    }
    add_expression(spec.objective.value_or(Expression()), Role::setup);
    hasher.add(job().tunes_streams ? "streams" : "");
    const Config truth = default_is_truth(spec) && !default_config.empty() ? trusted(default_config) : Config{};
    for (const Parameter& parameter : job().parameters) {
        const Value* value = find_setting(truth, parameter.name);
        hasher.add(parameter.name).add(value != nullptr ? to_string(*value) : "");
    }
    return hasher.finish();
}

Hash Resolver::source_hash(bool verbatim) const {
    Hasher hasher;
    for (const LoadedPipeline::Program& program : state_->own.programs) {
        hasher.add(verbatim ? program.loaded.contents : program.loaded.tokens);
    }
    return hasher.finish();
}

std::vector<fs::path> Resolver::source_files() const {
    std::set<fs::path> paths;
    for (const LoadedPipeline* pipeline : state_->pipelines()) {
        for (const LoadedPipeline::Program& program : pipeline->programs) {
            paths.insert(program.loaded.paths.begin(), program.loaded.paths.end());
        }
    }
    return {paths.begin(), paths.end()};
}

std::vector<fs::path> Resolver::files() const {
    const std::vector<fs::path> data = state_->data.files.files();
    std::set<fs::path> paths(data.begin(), data.end());
    paths.insert(job().job->path);
    std::ranges::copy(source_files(), std::inserter(paths, paths.end()));
    return {paths.begin(), paths.end()};
}

} // namespace gputune
