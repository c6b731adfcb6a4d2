#include "profiler/client/verifier.hpp"

#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/device/launch_checks.hpp"

#include <algorithm>

namespace gputune {
namespace {

bool has_expectations(const Job& job) {
    return std::ranges::any_of(job.pipeline.buffers,
                               [](const BufferSpec& buffer) { return static_cast<bool>(buffer.expect); });
}

bool needs_more_than_expectations(const Variant& variant) {
    return std::ranges::any_of(variant.buffers,
                               [](const Buffer& buffer) { return buffer.verify != Verify::never && !buffer.expected; });
}

bool has_verified_variables(const Variant& variant) {
    return std::ranges::any_of(variant.programs, [](const Program& program) {
        return std::ranges::count(program.variables, Verify::never, &Buffer::verify) < std::ssize(program.variables);
    });
}

/// Configurations with the same hash must give the same results, so they share one rounding measurement.
Hash expectations_of(const MeasureRequest& request, bool has_reference_kernel) {
    Hasher hasher;
    hasher.add(std::to_string(request.draw));
    hasher.add(has_reference_kernel && !request.references.empty() ? identity_of(request.references[0].variant) : "");
    for_each_output(request.variant, [&](const Buffer& output) {
        if (output.verify != Verify::never && is_floating(output.type) && (output.expected || !output.is_variable)) {
            hasher.add(output.name).add(name_of(output.type)).add(output.expected.id());
        }
    });
    return hasher.finish();
}

} // namespace

Scalar VariableFinder::type_of(const CompiledSymbol& variable, const Program& program, Executor& executor,
                               const std::stop_token& stop) {
    const std::scoped_lock lock(mutex_);
    if (!types_.contains({variable.name, variable.size})) {
        CompileRequest request = program.request;
        request.symbols.clear();
        std::vector<Scalar*> wanted;
        for (const CompiledSymbol& other : program.binary->symbols) {
            const auto [entry, is_new] = types_.try_emplace({other.name, other.size}, Scalar::uint8);
            if (is_new && other.name.find('(') == std::string::npos) {
                request.symbols.push_back(other.name);
                wanted.push_back(&entry->second);
            }
        }
        try {
            const std::optional<Binary> typed = wanted.empty() ? std::nullopt : executor.compile(request, stop).binary;
            for (std::size_t index = 0; typed && index < wanted.size(); ++index) {
                *wanted[index] = typed->symbols.at(index).type.value_or(Scalar::uint8);
            }
        } catch (const Error&) {
            // A cancelled visit must not leave the placeholder type (bytes) in the cache.
            types_.clear();
            throw;
        }
    }
    return types_.at({variable.name, variable.size});
}

void VariableFinder::add_to(Variant& variant, Executor& executor, const std::stop_token& stop) {
    for (Program& program : variant.programs) {
        for (const CompiledSymbol& symbol : program.binary.value().symbols) {
            auto variable = std::ranges::find(program.variables, symbol.name, &Buffer::name);
            if (variable == program.variables.end()) {
                const Scalar type = type_of(symbol, program, executor, stop);
                variable =
                    program.variables.insert(variable, {.name = symbol.name,
                                                        .type = type,
                                                        .tolerance = is_floating(type) ? tolerance_ : std::nullopt,
                                                        .is_variable = true});
            }
            variable->count = variable->expected ? variable->count : symbol.size / size_of(variable->type);
            variable->verify = symbol.writable ? variable->verify : Verify::never;
        }
    }
    count_terms(variant);
}

void refuse_failed_reference(std::string_view name, const Fault& fault) {
    throw NegativeAnswer("{} is what results are checked against, but it fails ({}): {}", name, name_of(fault.status),
                         fault.reason);
}

Verifier::Verifier(const Resolver& resolver, std::vector<Config> defaults)
    : resolver_(resolver), defaults_(std::move(defaults)), variables_(resolver.job().job->tolerance) {
    // A value pinned by --set must not be verified against itself.
    if (Config trusted = resolver.trusted(defaults_.front()); trusted != defaults_.front()) {
        defaults_.insert(defaults_.begin(), std::move(trusted));
    }
}

std::variant<Verifier::Compiled, Fault> Verifier::compile(Executor& executor, const Config& config, double* compile_ms,
                                                          const std::stop_token& stop) {
    // Making the data can take a while, and a configuration that does not compile needs none.
    Variant code = resolver_.resolve_without_data(config);
    if (auto fault = compile_variant(executor, code, compile_ms, stop)) {
        return std::move(*fault);
    }
    Compiled compiled{config};
    const std::scoped_lock lock(facts_mutex_);
    for (Program& program : code.programs) {
        if (const Binary& binary = compiled.binaries.emplace_back(std::move(*program.binary)); !binary.note.empty()) {
            notes_.insert(binary.note);
        }
    }
    return compiled;
}

MeasureRequest Verifier::assemble(Executor& executor, const Compiled& compiled, int draw, const std::stop_token& stop) {
    const Job& job = *resolver_.job().job;
    MeasureRequest request{.variant = resolver_.resolve(compiled.config, draw), .draw = draw};
    for (std::size_t index = 0; index < compiled.binaries.size(); ++index) {
        request.variant.programs.at(index).binary = compiled.binaries[index];
    }
    // Sizes and values that come from files are known only now.
    compile_variant(executor, request.variant, nullptr, stop);
    variables_.add_to(request.variant, executor, stop);
    note_variables(request.variant);
    if (!job.reference || !needs_more_than_expectations(request.variant) || only_expect_can_verify(request, executor)) {
        return request;
    }
    Variant reference = *resolver_.reference(compiled.config, draw);
    if (const auto fault = compile_variant(executor, reference, nullptr, stop)) {
        refuse_failed_reference("the reference kernel", *fault);
    }
    if (has_verified_variables(request.variant)) {
        variables_.add_to(reference, executor, stop);
    }
    // The reference's scratch variables are not outputs.
    std::set<std::string> verified;
    for_each_output(request.variant,
                    [&](const Buffer& output) { verified.insert(output.verify != Verify::never ? output.name : ""); });
    for_each_output(reference, [&](Buffer& output) {
        output.verify = output.is_variable && !verified.contains(output.name) ? Verify::never : output.verify;
    });
    request.references.push_back({std::move(reference), "the reference kernel"});
    return request;
}

void Verifier::note_variables(const Variant& variant) {
    const std::scoped_lock lock(facts_mutex_);
    for_each_output(variant, [&](const Buffer& output) {
        if (output.is_variable && output.verify != Verify::never && output.expected) {
            variables_with_expect_.insert(output.name);
        }
        has_other_variables_ |= output.is_variable && output.verify != Verify::never && !output.expected;
    });
}

bool Verifier::only_expect_can_verify(const MeasureRequest& request, const Executor& executor) const {
    const BoundJob& job = resolver_.job();
    return job.tunes_streams && has_expectations(*job.job) && outgrows_device(request.variant, executor.info());
}

void Verifier::add_golden(MeasureRequest& request, Variant golden) const {
    // Given a reference kernel, the golden configuration covers only the variables that the reference does not write.
    if (!request.references.empty()) {
        if (!has_verified_variables(golden) && !has_verified_variables(request.variant)) {
            return;
        }
        std::ranges::for_each(golden.buffers, [](Buffer& buffer) { buffer.verify = Verify::never; });
    }
    request.references.push_back({std::move(golden), golden_name()});
}

bool Verifier::default_has_variables(Executor& executor, const std::stop_token& stop) {
    const std::scoped_lock lock(golden_mutex_);
    if (!default_has_variables_) {
        const auto built = compile(executor, defaults_.front(), nullptr, stop);
        const auto* compiled = std::get_if<Compiled>(&built);
        default_has_variables_ =
            compiled != nullptr && std::ranges::any_of(compiled->binaries, [](const Binary& binary) {
                return std::ranges::any_of(binary.symbols, &CompiledSymbol::writable);
            });
    }
    return *default_has_variables_;
}

std::optional<Fault> Verifier::try_golden(Executor& executor, const Compiled& compiled, const std::stop_token& stop) {
    MeasureRequest request = assemble(executor, compiled, 0, stop);
    if (!request.references.empty()) {
        add_golden(request, request.variant);
    }
    request.sampling = {.max_samples = 0};
    std::optional<std::optional<Roundings>> measured;
    const Reply reply = run_allowing_for_rounding(
        executor, request,
        [&] { return measured.emplace(measure_rounding(executor, {request.variant, request.references}, stop)); },
        stop);
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        if (fault->reference == 0U && resolver_.job().job->reference && !request.references.empty()) {
            refuse_failed_reference("the reference kernel", *fault);
        }
        return *fault;
    }
    const std::scoped_lock lock(facts_mutex_);
    golden_config_ = compiled.config;
    golden_ = compiled;
    if (measured) {
        rounding_ = {expectations_of(request, resolver_.job().job->reference.has_value()), *measured};
    }
    return std::nullopt;
}

std::optional<Fault> Verifier::find_golden(Executor& executor, const Config& last_resort, const std::stop_token& stop) {
    const std::scoped_lock lock(golden_mutex_);
    while (!golden_) {
        const bool is_a_default = defaults_tried_ < defaults_.size();
        const Config& config = is_a_default ? defaults_[defaults_tried_] : last_resort;
        const auto built = compile(executor, config, nullptr, stop);
        std::optional<Fault> fault = std::holds_alternative<Fault>(built)
                                         ? std::get<Fault>(built)
                                         : try_golden(executor, std::get<Compiled>(built), stop);
        if (!fault) {
            break;
        }
        fault->reference.reset();
        // The user trusts only the named default, so no other configuration may replace it as the sole reference.
        if (defaults_tried_ == 0 && !resolver_.job().default_config.empty() && truth_is_a_configuration()) {
            throw NegativeAnswer(
                "the default configuration ({}) is what the others are checked against, but it fails ({}): {}\n"
                "Fix it, name another `default`, or add an `expect` or a `reference`",
                to_string(config), name_of(fault->status), fault->reason);
        }
        defaults_tried_ += is_a_default ? 1 : 0;
        if (!is_a_default || config == last_resort) {
            return fault;
        }
    }
    return std::nullopt;
}

std::variant<MeasureRequest, Fault> Verifier::prepare(Executor& executor, const Config& config, double* compile_ms,
                                                      const std::stop_token& stop, int draw) {
    auto built = compile(executor, config, compile_ms, stop);
    if (auto* fault = std::get_if<Fault>(&built)) {
        return std::move(*fault);
    }
    MeasureRequest request = assemble(executor, std::get<Compiled>(built), draw, stop);
    const bool needs_golden = (request.references.empty() && needs_more_than_expectations(request.variant)) ||
                              has_verified_variables(request.variant) || default_has_variables(executor, stop);
    if (needs_golden && !only_expect_can_verify(request, executor)) {
        if (auto fault = find_golden(executor, config, stop)) {
            return std::move(*fault);
        }
        add_golden(request, assemble(executor, *golden_, draw, stop).variant);
    }
    return request;
}

std::optional<Roundings> Verifier::rounding_for(Executor& executor, const Config& config, const MeasureRequest& request,
                                                const std::stop_token& stop) {
    const bool has_reference_kernel = resolver_.job().job->reference.has_value();
    const Hash expectations = expectations_of(request, has_reference_kernel);
    if (only_expect_can_verify(request, executor) || find_golden(executor, config, stop)) {
        return measure_rounding(executor, {request.variant, request.references}, stop);
    }
    MeasureRequest golden = assemble(executor, *golden_, request.draw, stop);
    // If parameters change the expected output, the default's rounding does not apply to this configuration.
    if (expectations_of(golden, has_reference_kernel) != expectations) {
        return measure_rounding(executor, {request.variant, request.references}, stop);
    }
    if (std::unique_lock lock(facts_mutex_); rounding_ && rounding_->first == expectations) {
        return rounding_->second;
    }
    std::optional<Roundings> roundings = measure_rounding(executor, {golden.variant, request.references}, stop);
    if (const std::scoped_lock lock(facts_mutex_); request.draw == 0) {
        rounding_ = {expectations, roundings};
    }
    return roundings;
}

Reply Verifier::run(Executor& executor, const Config& config, MeasureRequest& request, const std::stop_token& stop) {
    if (const std::scoped_lock lock(facts_mutex_);
        request.verify && rounding_ && rounding_->second &&
        rounding_->first == expectations_of(request, resolver_.job().job->reference.has_value())) {
        apply_rounding(request, *rounding_->second);
    }
    return run_allowing_for_rounding(
        executor, request, [&] { return rounding_for(executor, config, request, stop); }, stop);
}

MeasureRequest Verifier::prepare_or_throw(Executor& executor, const Config& config) {
    auto prepared = prepare(executor, config);
    if (const auto* fault = std::get_if<Fault>(&prepared)) {
        throw NegativeAnswer("{} fails ({}): {}", config.empty() ? "the kernel" : to_string(config),
                             name_of(fault->status), fault->reason);
    }
    return std::get<MeasureRequest>(std::move(prepared));
}

std::string Verifier::golden_name() const {
    const std::scoped_lock lock(facts_mutex_);
    if (golden_config_.empty() || golden_config_ == defaults_.front()) {
        return "the default configuration";
    }
    return fmt::format("the first configuration that works ({})", to_string(golden_config_));
}

std::string Verifier::truth() const {
    const Job& job = *resolver_.job().job;
    std::vector<std::string> expected;
    std::vector<std::string> unverified;
    for (const BufferSpec& buffer : job.pipeline.buffers) {
        if (buffer.verify == Verify::never || buffer.expect) {
            (buffer.verify == Verify::never ? unverified : expected).push_back(buffer.name);
        }
    }
    bool has_others = expected.size() + unverified.size() < job.pipeline.buffers.size();
    {
        const std::scoped_lock lock(facts_mutex_);
        expected.insert(expected.end(), variables_with_expect_.begin(), variables_with_expect_.end());
        has_others = has_others || has_other_variables_;
    }
    if (expected.empty() && !has_others) {
        return "nothing, since the job verifies no buffer";
    }
    std::vector<std::string> parts;
    if (!expected.empty()) {
        parts.push_back("`expect` for " + join(expected, ", "));
    }
    if (has_others) {
        parts.push_back((job.reference ? "the reference kernel" : golden_name()) +
                        (expected.empty() ? "" : " for the rest"));
    }
    return join(parts, ", and ") + (unverified.empty() ? "" : "; not checked: " + join(unverified, ", "));
}

bool Verifier::truth_is_a_configuration() const {
    return !resolver_.job().job->reference && !has_expectations(*resolver_.job().job);
}

std::set<std::string> Verifier::notes() const {
    const std::scoped_lock lock(facts_mutex_);
    return notes_;
}

} // namespace gputune
