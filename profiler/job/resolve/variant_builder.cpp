#include "profiler/job/resolve/variant_builder.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/launch_checks.hpp"
#include "profiler/job/pipeline_walk.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>
#include <numeric>

namespace gputune {
namespace {

constexpr std::int64_t max_repeats = 10000;

bool same_request(const KernelRequest& one, const KernelRequest& other) {
    return one.name == other.name && one.block == other.block &&
           std::ranges::equal(one.members, other.members, [](const MemberRequest& a, const MemberRequest& b) {
               return a.parameter == b.parameter && a.path == b.path;
           });
}

class VariantBuilder {
public:
    VariantBuilder(const BoundJob& job, const LoadedPipeline& pipeline, const Config& config, DataStore* store,
                   int draw)
        : job_(job), pipeline_(pipeline), spec_(*pipeline.spec), config_(config), scope_(Scope(job.scope).add(config)),
          data_(spec_, scope_, config, store, draw), with_data_(store != nullptr), holder_(spec_.buffers.size()) {
        std::iota(holder_.begin(), holder_.end(), 0);
    }

    Variant build() {
        check_memory();
        for (std::size_t index = 0; index < spec_.programs.size(); ++index) {
            add_program(spec_.programs[index], pipeline_.programs[index]);
        }
        for (const StepSpec& step : spec_.steps) {
            add_launches(step);
        }
        // If the repeat count depends on a parameter, only this configuration fails, in the device limit check.
        if (variant_.launches.empty() && std::ranges::none_of(spec_.steps, [&](const StepSpec& step) {
                return std::ranges::any_of(config_, [&](const Setting& set) { return step.repeat->uses(set.name); });
            })) {
            spec_.steps.front().repeat->fail(
                "'repeat' is 0 in every step, so nothing would be launched; make it 1 or more");
        }
        add_buffers();
        count_terms(variant_);
        for (std::size_t index = 0; index < spec_.programs.size(); ++index) {
            if (spec_.programs[index].adjust) {
                spec_.programs[index].adjust(config_, variant_.programs[index].request);
            }
        }
        return std::move(variant_);
    }

private:
    /// Shared memory is committed only when written, so without this check the OOM killer could strike part way.
    void check_memory() {
        std::size_t bytes = 0;
        const auto add = [&](const BufferSpec& buffer) {
            if (buffer.is_only_a_name()) {
                return;
            }
            const Numbers shape = data_.shape(buffer);
            const bool whole_truth = buffer.expect && buffer.verify != Verify::sum;
            bytes += shape.count * size_of(shape.type) * ((buffer.fill ? 1 : 0) + (whole_truth ? 1 : 0));
            if (with_data_ && bytes > host_memory_bytes()) {
                throw InputError("{}: with '{}', the job's data takes {}, and this machine has {}; use smaller sizes",
                                 buffer.place, buffer.name, format_bytes(bytes), format_bytes(host_memory_bytes()));
            }
        };
        std::ranges::for_each(spec_.buffers, add);
        for (const ProgramSpec& program : spec_.programs) {
            std::ranges::for_each(program.symbols, add);
        }
    }

    void add_program(const ProgramSpec& spec, const LoadedPipeline::Program& loaded) {
        Program& program = variant_.programs.emplace_back();
        CompileRequest& request = program.request;
        request.sources = loaded.loaded.sources;
        request.options = spec.options;
        request.compiler = spec.compiler;
        const auto is_parameter = [&](const std::string& name) {
            return std::ranges::count(job_.parameters, name, &Parameter::name) > 0;
        };
        for (const std::string& name : loaded.macros) {
            request.parameters.push_back({name, to_string(*find_setting(config_, name))});
        }
        for (const NamedExpression& define : spec.defines) {
            const bool tuned = std::ranges::any_of(define.value.names(), is_parameter);
            (tuned ? request.parameters : request.defines)
                .push_back({define.name, to_string(define.value.value(scope_))});
        }
        std::ranges::copy_if(config_, std::back_inserter(request.device_settings),
                             [&](const Setting& setting) { return !is_parameter(setting.name); });
        for (const BufferSpec& symbol : spec.symbols) {
            if (!symbol.is_only_a_name()) {
                request.symbols.push_back(symbol.name);
                describe(symbol, program.variables.emplace_back(Buffer{.initial = data_.initial(symbol).blob}));
            }
        }
        for (const BufferSpec& symbol : spec.symbols) {
            if (symbol.is_only_a_name()) {
                program.variables.push_back({.name = symbol.name, .verify = Verify::never});
            }
        }
        std::ranges::for_each(program.variables, [](Buffer& variable) { variable.is_variable = true; });
    }

    /// Sets all but the fill and the slicing.
    void describe(const BufferSpec& spec, Buffer& buffer) {
        const Numbers shape = data_.shape(spec);
        buffer.name = spec.name;
        buffer.type = buffer.expected_type = shape.type;
        buffer.count = shape.count;
        buffer.lanes = data_type_of(spec.type, scope_).lanes;
        buffer.verify = spec.verify;
        if (&spec_ == &job_.job->pipeline) {
            const Numbers expected = data_.expected(spec);
            buffer.expected = expected.blob;
            buffer.expected_type = expected.type;
            buffer.expected_is_literal = !data_.expects_from_data(spec);
        }
        buffer.tolerance = spec.tolerance || !is_floating(buffer.type) ? spec.tolerance : job_.job->tolerance;
    }

    [[nodiscard]] Extent extent_of(const std::vector<Expression>& axes) const {
        Extent extent{1, 1, 1};
        std::ranges::transform(axes, extent.begin(), [&](const Expression& axis) { return axis.integer(scope_); });
        return extent;
    }

    [[nodiscard]] std::string kernel_name(std::string_view written) const {
        std::string name;
        const char* copied = written.begin();
        for (const SourceToken& token : source_tokens(written)) {
            if (const Scope::Meaning* meaning = scope_.find(token.text)) {
                name.append(copied, token.text.begin()).append(to_string(std::get<Value>(*meaning)));
                copied = token.text.end();
            }
        }
        return name.append(copied, written.end());
    }

    [[nodiscard]] std::size_t index_of(const std::string& buffer) const {
        return static_cast<std::size_t>(find_buffer(spec_, buffer) - spec_.buffers.data());
    }

    /// `path` is empty for a whole argument. Buffers are still numbered as the job lists them.
    void add_parts(const ArgumentSpec& spec, const std::string& path, Launch& launch, KernelRequest& kernel) {
        if (spec.kind == ArgumentSpec::Kind::structure) {
            for (const ArgumentSpec& field : spec.fields) {
                add_parts(field, path.empty() ? field.name : path + "." + field.name, launch, kernel);
            }
            return;
        }
        Argument& argument = launch.arguments.back();
        ArgumentPart part{path.empty() ? spec.name : argument.name + "." + path, TypeKind::pointer,
                          std::string(sizeof(void*), '\0')};
        if (spec.kind == ArgumentSpec::Kind::buffer) {
            part.buffer = index_of(spec.buffer);
            part.type = data_type_of(spec_.buffers[*part.buffer].type, scope_).scalar;
        } else if (spec.kind == ArgumentSpec::Kind::value) {
            const Scalar type = part.type = data_type_of(spec.type, scope_).scalar;
            part.bytes = data_.value(spec);
            // To a compiler, a vector, an array and a half are not numbers.
            const bool number = part.bytes.size() == size_of(type) && type != Scalar::half && type != Scalar::bfloat16;
            part.kind = !number ? TypeKind::other : is_floating(type) ? TypeKind::floating : TypeKind::integer;
        }
        if (!path.empty()) {
            part.member = kernel.members.size();
            kernel.members.push_back({launch.arguments.size() - 1, path});
        }
        argument.parts.push_back(std::move(part));
    }

    void add_launches(const StepSpec& step) {
        const std::int64_t repeats = step.repeat ? step.repeat->integer(scope_) : 1;
        if (repeats < 0 || repeats > max_repeats) {
            step.repeat->fail(fmt::format("'repeat' is {}, and must be from 0 to {}", repeats, max_repeats));
        }
        if (repeats == 0) {
            return;
        }
        Launch launch{.program = step.program,
                      .grid = extent_of(step.grid),
                      .block = extent_of(step.block),
                      .shared = step.shared.integer(scope_),
                      .place = step.place};
        KernelRequest kernel{.name = kernel_name(step.kernel),
                             .block = job_.device_kind == DeviceKind::cpu ? launch.block : Extent{}};
        for (const ArgumentSpec& argument : step.arguments) {
            launch.arguments.push_back({argument.name});
            add_parts(argument, "", launch, kernel);
        }
        std::vector<KernelRequest>& kernels = variant_.programs[step.program].request.kernels;
        const auto twin = std::ranges::find_if(kernels, [&](const auto& other) { return same_request(kernel, other); });
        launch.kernel = static_cast<std::size_t>(twin - kernels.begin());
        if (twin == kernels.end()) {
            kernels.push_back(std::move(kernel));
        }
        for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
            for (Argument& argument : variant_.launches.emplace_back(launch).arguments) {
                for (ArgumentPart& part : argument.parts) {
                    part.buffer = part.buffer ? std::optional(holder_[*part.buffer]) : std::nullopt;
                }
            }
            if (!step.swap.empty() && repeat + 1 < repeats) {
                std::swap(holder_[index_of(step.swap[0])], holder_[index_of(step.swap[1])]);
            }
        }
        if (!step.swap.empty()) {
            require_alike(step.swap[0], step.swap[1], step.place, "swap");
        }
    }

    void require_alike(const std::string& one, const std::string& other, const std::string& place, const char* key) {
        const Numbers first = data_.shape(*find_buffer(spec_, one));
        const Numbers second = data_.shape(*find_buffer(spec_, other));
        if (first.type != second.type || (with_data_ && first.count != second.count)) {
            throw InputError("{}: for '{}', '{}' and '{}' must have the same type and size", place, key, one, other);
        }
    }

    [[nodiscard]] std::size_t scalars_in(const std::optional<Expression>& elements, const BufferSpec& buffer) const {
        const std::int64_t count = elements ? elements->integer(scope_) : 0;
        if (count < 0) {
            elements->fail(fmt::format("this is {}, and must not be negative", count));
        }
        return static_cast<std::size_t>(count) * data_type_of(buffer.type, scope_).lanes;
    }

    /// With swaps, a buffer is filled according to its first name, and verified according to its last.
    void add_buffers() {
        variant_.buffers.resize(spec_.buffers.size());
        for (std::size_t index = 0; index < spec_.buffers.size(); ++index) {
            const BufferSpec& spec = spec_.buffers[index];
            variant_.buffers[index].initial = data_.initial(spec).blob;
            Buffer& buffer = variant_.buffers[holder_[index]];
            describe(spec, buffer);
            buffer.slicing = {scalars_in(spec.per_block, spec), scalars_in(spec.halo, spec), spec.merge};
            if (!spec.feeds.empty()) {
                require_alike(spec.name, spec.feeds, spec.place, "feeds");
                buffer.slicing.feeds = index_of(spec.feeds);
            }
        }
    }

    const BoundJob& job_;
    const LoadedPipeline& pipeline_;
    const Pipeline& spec_;
    const Config& config_;
    Scope scope_;
    DataMaker data_;
    bool with_data_;
    /// For each of the job's buffers, which of the variant's goes by that name after the swaps so far.
    std::vector<std::size_t> holder_;
    Variant variant_;
};

/// Every value that the job may give to a macro, where that can be known without a configuration.
std::vector<Macro> possible_macros(const BoundJob& job, const ProgramSpec& program) {
    std::vector<Macro> macros;
    for (const Parameter& parameter : job.parameters) {
        for (const Value& value : parameter.values) {
            macros.push_back({parameter.name, to_string(value)});
        }
    }
    for (const NamedExpression& define : program.defines) {
        if (define.value.names().empty()) {
            macros.push_back({define.name, to_string(define.value.value({}))});
        }
    }
    return macros;
}

} // namespace

bool kernel_names(std::string_view kernel, std::string_view name) {
    return std::ranges::count(source_tokens(kernel), name, &SourceToken::text) > 0;
}

LoadedPipeline load_pipeline(const BoundJob& job, const Pipeline& pipeline) {
    const Pipeline& own = job.job->pipeline;
    LoadedPipeline loaded{&pipeline};
    for (const ProgramSpec& spec : pipeline.programs) {
        LoadedPipeline::Program& program = loaded.programs.emplace_back();
        program.loaded = load_sources(job.job->path.parent_path(), spec, possible_macros(job, spec), job.job->locate);
        std::vector<std::string> fixed;
        std::ranges::transform(spec.defines, std::back_inserter(fixed), &NamedExpression::name);
        // A reference in a file of its own is independent of the parameters.
        const bool tuned_source = std::ranges::count(own.programs, spec.source, &ProgramSpec::source) > 0;
        for (const ParameterSpec& parameter : job.job->parameters) {
            const auto names_it = [&](const StepSpec& step) { return kernel_names(step.kernel, parameter.name); };
            if (tuned_source && parameter.macro.value_or(std::ranges::none_of(own.steps, names_it)) &&
                std::ranges::count(fixed, parameter.name) == 0) {
                program.macros.push_back(parameter.name);
            }
        }
        check_parameter_macros(program.loaded.sources, program.macros, fixed);
    }
    return loaded;
}

Variant build_variant(const BoundJob& job, const LoadedPipeline& pipeline, const Config& config, DataStore* store,
                      int draw) {
    for (const Parameter& parameter : job.parameters) {
        if (find_setting(config, parameter.name) == nullptr) {
            throw InputError("the configuration '{}' has no value for {}, a parameter of {}", to_string(config),
                             parameter.name, job.name);
        }
    }
    if (store != nullptr) {
        store->blobs.begin_round(draw);
    }
    return VariantBuilder(job, pipeline, config, store, draw).build();
}

} // namespace gputune
