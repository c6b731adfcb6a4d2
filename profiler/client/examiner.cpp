#include "profiler/client/examiner.hpp"

#include "profiler/base/text.hpp"
#include "profiler/client/slicing.hpp"

#include <boost/core/demangle.hpp>

#include <algorithm>

namespace gputune {
namespace {

bool has_expectations(const Job& job) {
    return std::ranges::any_of(job.pipeline.buffers,
                               [](const BufferSpec& buffer) { return static_cast<bool>(buffer.expect); });
}

std::string readable(const std::string& name) {
    // A plain name such as `i` would be read as a type.
    return name.starts_with("_Z") ? boost::core::demangle(name.c_str()) : name;
}

bool needs_more_than_expectations(const Variant& variant) {
    return std::ranges::any_of(variant.buffers,
                               [](const Buffer& buffer) { return buffer.verify != Verify::never && !buffer.expected; });
}

/// compile_variant, with the place in the job's file for an error that is the job's.
std::optional<Fault> compile_for(const Pipeline& pipeline, Station& station, Variant& variant, double* compile_ms,
                                 const std::stop_token& stop) {
    try {
        return compile_variant(station, variant, compile_ms, stop);
    } catch (const InputError& error) {
        const auto named = std::ranges::find_if(pipeline.steps, [&](const StepSpec& step) {
            return std::string_view(error.what()).find("kernel " + step.kernel.substr(0, step.kernel.find('<'))) !=
                   std::string_view::npos;
        });
        throw InputError("{}: {}", (named == pipeline.steps.end() ? pipeline.steps.front() : *named).place,
                         error.what());
    }
}

} // namespace

Examiner::Examiner(const Resolver& resolver, std::vector<Config> defaults)
    : resolver_(resolver), defaults_(std::move(defaults)) {
    // A value that --set has pinned must not become its own truth.
    if (Config trusted = resolver.trusted(defaults_.front()); trusted != defaults_.front()) {
        defaults_.insert(defaults_.begin(), std::move(trusted));
    }
}

std::variant<Variant, Fault> Examiner::build(Station& station, const Config& config, double* compile_ms,
                                             const std::stop_token& stop) {
    const Pipeline& pipeline = resolver_.job().job->pipeline;
    // Making the data can take a while, and a configuration that does not compile needs none.
    Variant code = resolver_.resolve_without_data(config);
    if (auto fault = compile_for(pipeline, station, code, compile_ms, stop)) {
        return std::move(*fault);
    }
    Variant variant = resolver_.resolve(config);
    for (std::size_t index = 0; index < variant.programs.size(); ++index) {
        const Binary& binary = variant.programs[index].binary.emplace(std::move(*code.programs.at(index).binary));
        const std::scoped_lock lock(facts_mutex_);
        if (!binary.note.empty()) {
            notes_.insert(binary.note);
        }
        for (std::size_t symbol = variant.programs[index].symbol_data.size(); symbol < binary.symbols.size();
             ++symbol) {
            notes_.insert(fmt::format(
                "The __device__ variable {} is reset before each launch. What is left in it is not verified.",
                readable(binary.symbols[symbol].name)));
        }
    }
    if (auto fault = compile_for(pipeline, station, variant, compile_ms, stop)) {
        return std::move(*fault);
    }
    return variant;
}

std::optional<Fault> Examiner::find_anchor(Station& station, const Config& last_resort, const std::stop_token& stop) {
    const std::scoped_lock lock(anchor_mutex_);
    while (!anchor_) {
        const bool is_a_default = defaults_tried_ < defaults_.size();
        const Config& config = is_a_default ? defaults_[defaults_tried_] : last_resort;
        auto built = build(station, config, nullptr, stop);
        if (const auto* variant = std::get_if<Variant>(&built)) {
            const Reply reply = station.run(MeasureRequest{.variant = *variant, .sampling = {.max_samples = 0}}, stop);
            if (std::holds_alternative<Measurement>(reply)) {
                const std::scoped_lock facts(facts_mutex_);
                anchor_config_ = config;
                anchor_ = *variant;
                break;
            }
            built = std::get<Fault>(reply);
        }
        Fault fault = std::get<Fault>(std::move(built));
        fault.of_reference = false;
        // The user vouched for the default alone, so no other configuration may take its place as the only truth.
        if (defaults_tried_ == 0 && !resolver_.job().default_config.empty() &&
            !has_expectations(*resolver_.job().job)) {
            throw NegativeAnswer(
                "the default configuration ({}) is what the others are checked against, but it fails ({}): {}\n"
                "Mend it, name another `default`, or add an `expect` or a `reference`",
                to_string(config), name_of(fault.status), fault.reason);
        }
        defaults_tried_ += is_a_default ? 1 : 0;
        if (!is_a_default || config == last_resort) {
            return fault;
        }
    }
    return std::nullopt;
}

std::variant<MeasureRequest, Fault> Examiner::prepare(Station& station, const Config& config, double* compile_ms,
                                                      const std::stop_token& stop) {
    auto built = build(station, config, compile_ms, stop);
    if (auto* fault = std::get_if<Fault>(&built)) {
        return std::move(*fault);
    }
    MeasureRequest request{.variant = std::get<Variant>(std::move(built))};
    const BoundJob& job = resolver_.job();
    if (!needs_more_than_expectations(request.variant) ||
        (job.tunes_streams && has_expectations(*job.job) && outgrows_device(request.variant, station.info()))) {
        return request;
    }
    request.reference = resolver_.reference(config);
    if (request.reference) {
        if (const auto fault =
                compile_for(*resolver_.job().job->reference, station, *request.reference, nullptr, stop)) {
            throw NegativeAnswer("the reference kernel cannot be the truth ({}): {}", name_of(fault->status),
                                 fault->reason);
        }
        request.reference_name = "the reference kernel";
        return request;
    }
    if (auto fault = find_anchor(station, config, stop)) {
        return std::move(*fault);
    }
    request.reference = anchor_;
    request.reference_name = anchor_name();
    return request;
}

MeasureRequest Examiner::prepare_or_throw(Station& station, const Config& config) {
    auto prepared = prepare(station, config);
    if (const auto* fault = std::get_if<Fault>(&prepared)) {
        throw NegativeAnswer("{} fails ({}): {}", config.empty() ? "the kernel" : to_string(config),
                             name_of(fault->status), fault->reason);
    }
    return std::get<MeasureRequest>(std::move(prepared));
}

std::string Examiner::anchor_name() const {
    const std::scoped_lock lock(facts_mutex_);
    if (anchor_config_.empty() || anchor_config_ == defaults_.front()) {
        return std::string(default_as_truth);
    }
    return fmt::format("the first configuration that works ({})", to_string(anchor_config_));
}

std::string Examiner::truth() const {
    const Job& job = *resolver_.job().job;
    std::vector<std::string> expected;
    std::vector<std::string> unverified;
    for (const BufferSpec& buffer : job.pipeline.buffers) {
        if (buffer.verify == Verify::never || buffer.expect) {
            (buffer.verify == Verify::never ? unverified : expected).push_back(buffer.name);
        }
    }
    if (unverified.size() == job.pipeline.buffers.size()) {
        return "nothing, since the job verifies no buffer";
    }
    std::vector<std::string> parts;
    if (!expected.empty()) {
        parts.push_back("`expect` for " + join(expected, ", "));
    }
    if (expected.size() + unverified.size() < job.pipeline.buffers.size()) {
        parts.push_back((job.reference ? "the reference kernel" : anchor_name()) +
                        (expected.empty() ? "" : " for the rest"));
    }
    return join(parts, ", and ") + (unverified.empty() ? "" : "; not checked: " + join(unverified, ", "));
}

bool Examiner::truth_is_a_configuration() const {
    return !resolver_.job().job->reference && !has_expectations(*resolver_.job().job);
}

std::set<std::string> Examiner::notes() const {
    const std::scoped_lock lock(facts_mutex_);
    return notes_;
}

} // namespace gputune
