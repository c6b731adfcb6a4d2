#include "profiler/measure/expectations.hpp"

#include "profiler/device/launch_checks.hpp"
#include "profiler/measure/self_test.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {
namespace {

bool needs_reference(const Buffer& buffer) {
    return buffer.verify != Verify::never && !buffer.expected;
}

DeviceData data_of(const std::shared_ptr<Allocation>& allocation) {
    return allocation ? DeviceData(allocation, allocation->memory.data.get()) : nullptr;
}

/// Adds the fill, the measured allowance and the summary, which `values` keeps for the next time.
Expected complete(Workspace& workspace, const Output& output, Expected expected,
                  const std::shared_ptr<Allocation>& values) {
    const Buffer& buffer = output.buffer;
    if (buffer.count != expected.count && buffer.verify != Verify::sum) {
        const std::string sizes = fmt::format("'{}' has {} elements here, but {} from {}, so they cannot be compared",
                                              buffer.name, buffer.count, expected.count, expected.source);
        if (buffer.is_variable) {
            throw KernelFailure(Status::wrong, sizes + "; " + scratch_variable_hint(buffer.name),
                                Cause::differs_from_reference);
        }
        throw InputError("{}: give it an `expect`, or `verify: {{as: sum}}` if it holds partial sums, or "
                         "`verify: false` if it is scratch space",
                         sizes);
    }
    expected.values = data_of(values);
    expected.fill = data_of(output.initial);
    if (buffer.rounding && buffer.rounding->allowed) {
        expected.measured = data_of(workspace.upload(buffer.rounding->allowed));
    }
    const std::string key = fmt::format("{} {} {} {} {}", name_of(expected.type), name_of(buffer.type), buffer.lanes,
                                        static_cast<int>(buffer.verify), output.initial ? output.initial->holds : "");
    if (!expected.is_the_fill && !values->summaries.contains(key)) {
        values->summaries[key] = summarise(workspace.device(), buffer, expected);
    }
    expected.summary = expected.is_the_fill ? Summary{} : values->summaries[key];
    return expected;
}

/// Programs of one pipeline may each have a variable of the same name.
std::vector<std::string> keys_of_outputs(const Staged& staged) {
    std::vector<std::string> keys;
    std::map<std::string, int> seen;
    for (const Output& output : staged.outputs()) {
        const std::string& name = output.buffer.name;
        keys.push_back(output.buffer.is_variable ? fmt::format("{}\n{}", name, seen[name]++) : name);
    }
    return keys;
}

/// Whether an element that was never written could pass for a right one, by holding the very bits of the poison.
bool poison_could_pass(const std::optional<Expected>& expected) {
    return expected && !expected->fill && (!is_floating(expected->type) || expected->summary.totals.nans > 0);
}

VerifiedRun verify_under(std::uint8_t poison, Staged& staged, Watch& watch, const Expectations& expectations,
                         const QueueRun& run) {
    VerifiedRun verified{run_guarded(staged, watch, poison, run)};
    // Report first a failure that rounding cannot explain, to avoid a needless rounding measurement.
    std::optional<CheckedOutput> doubtful;
    for (std::size_t index = 0; index < expectations.size(); ++index) {
        const auto& [buffer, memory, initial] = staged.outputs()[index];
        const std::optional<Expected>& expected = expectations[index];
        CheckedOutput checked{{.name = buffer.name, .count = buffer.count}};
        if (expected && expected->is_the_fill && verified.unchanged[index]) {
            checked.check.kind = OutputCheck::Kind::unchanged;
            checked.check.against = expected->source;
        } else if (expected) {
            checked = check_output(staged.device(), buffer, memory.data.get(), *expected, poison);
        }
        if (!checked.may_be_rounding) {
            verified.checks.push_back(require_match(std::move(checked)));
        } else if (!doubtful) {
            doubtful = std::move(checked);
        }
    }
    if (doubtful) {
        require_match(std::move(*doubtful));
    }
    return verified;
}

} // namespace

Expected given_expectation(Workspace& workspace, const Output& output) {
    const Buffer& buffer = output.buffer;
    return complete(workspace, output,
                    {.source = "`expect`",
                     .type = buffer.expected_type,
                     .count = buffer.expected.size() / size_of(buffer.expected_type),
                     .is_the_fill = buffer.expects_its_fill()},
                    workspace.upload(buffer.expected));
}

ExpectationMaker::Outputs ExpectationMaker::run_reference(const Variant& reference, const Hash& key, bool check) {
    Device& device = workspace_.device();
    Staged staged(workspace_, reference);
    const std::vector<Output>& outputs = staged.outputs();
    const std::vector<std::string> keys = keys_of_outputs(staged);
    const auto keep = [&](std::size_t index, std::string_view which) {
        const Buffer& buffer = outputs[index].buffer;
        auto copy = workspace_.allocate(fmt::format("{} {} {}", which, key, keys[index]), buffer.bytes(),
                                        "the reference's output");
        device.copy(copy->memory.data.get(), outputs[index].memory.data.get(), buffer.bytes(), 0);
        copy->summaries.clear();
        return copy;
    };

    const std::vector<bool> unchanged = run_guarded(staged, watch_, reference_poison).unchanged;
    Outputs written;
    bool any_poisoned = false;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        if (const Buffer& buffer = outputs[index].buffer; needs_reference(buffer)) {
            written[keys[index]] = {buffer.type, buffer.count, unchanged[index] ? nullptr : keep(index, "expected")};
            any_poisoned = any_poisoned || !outputs[index].initial;
        }
    }
    if (any_poisoned) {
        run_guarded(staged, watch_, other_poison);
    }
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const auto& [buffer, memory, initial] = outputs[index];
        if (!needs_reference(buffer) || unchanged[index]) {
            continue;
        }
        Written& first = written[keys[index]];
        const DeviceData second = initial ? nullptr : memory.data;
        const Expected expected =
            complete(workspace_, outputs[index],
                     {.source = "its first run", .type = buffer.type, .count = buffer.count, .values_again = second},
                     first.values);
        // The second run is kept only if it is needed to show which elements were not written.
        first.again = expected.summary.written() < buffer.count ? keep(index, "expected again") : nullptr;
        if (check) {
            require_repeatable(device, buffer, memory.data.get(), expected);
        }
    }
    return written;
}

ExpectationMaker::Outputs ExpectationMaker::outputs_of(const Variant& reference, bool check) {
    const Hash key = identity_of(reference);
    if (const auto known = std::ranges::find(remembered_, key, &std::pair<Hash, Outputs>::first);
        known != remembered_.end()) {
        return known->second;
    }
    // Two entries are enough to compare two versions. The workspace cannot free what is held here.
    if (remembered_.size() >= 2) {
        remembered_.pop_front();
    }
    Outputs outputs = run_reference(reference, key, check);
    if (check) {
        remembered_.emplace_back(key, outputs);
    }
    return outputs;
}

Expectations ExpectationMaker::make(const Staged& staged, const std::vector<Reference>& references, bool check) {
    const std::vector<Output>& outputs = staged.outputs();
    const std::vector<std::string> keys = keys_of_outputs(staged);
    const std::vector<Reference> own = {{references.empty() ? staged.variant() : Variant{}, "its first run"}};
    const std::vector<Reference>& sources = references.empty() ? own : references;
    std::vector<Outputs> results(sources.size());
    if (std::ranges::any_of(outputs, [](const Output& output) { return needs_reference(output.buffer); }) ||
        !references.empty()) {
        for (std::size_t source = 0; source < sources.size(); ++source) {
            watch_.blame(source);
            results[source] = outputs_of(sources[source].variant, check);
        }
        watch_.blame(std::nullopt);
    }

    Expectations expectations(outputs.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const Output& output = outputs[index];
        const Buffer& buffer = output.buffer;
        std::size_t source = 0;
        while (buffer.is_variable && source + 1 < sources.size() && !results[source][keys[index]].values) {
            ++source;
        }
        const std::string& name = sources[source].name;
        const Written written = results[source][keys[index]];
        if (buffer.verify == Verify::never) {
            continue;
        }
        if (buffer.expected) {
            expectations[index] = given_expectation(workspace_, output);
        } else if (written.values) {
            expectations[index] = complete(
                workspace_, output,
                {.source = name, .type = written.type, .count = written.count, .values_again = data_of(written.again)},
                written.values);
        } else if (output.initial) {
            // Use the variant's fill, not the reference's, whose size may depend on other parameters.
            expectations[index] = complete(
                workspace_, output, {.source = name, .type = buffer.type, .count = buffer.count, .is_the_fill = true},
                output.initial);
        } else {
            throw InputError(
                "{} has no buffer '{}', so nothing says what it should hold: pass it to the reference, give "
                "it an `expect`, or say `verify: false` if it is scratch space",
                name, buffer.name);
        }
    }
    // A compiler drops a variable that no kernel names.
    for (const auto& [key, written] : results.back()) {
        if (const std::string name = key.substr(0, key.find('\n'));
            written.values && name != key && std::ranges::count(keys, key) == 0) {
            throw KernelFailure(Status::wrong,
                                fmt::format("it never sets {}, but {} does; {}", name, sources.back().name,
                                            scratch_variable_hint(name)),
                                Cause::differs_from_reference);
        }
    }
    return expectations;
}

Expectations ExpectationMaker::unchecked(const Staged& staged, const std::vector<Reference>& references) {
    return make(staged, references, false);
}

Expectations ExpectationMaker::checked(const Staged& staged, const std::vector<Reference>& references) {
    Expectations expectations = make(staged, references, true);
    watch_.blame(0);
    require_discriminating(staged, expectations, references.empty());
    watch_.blame(std::nullopt);
    return expectations;
}

VerifiedRun verify(Staged& staged, Watch& watch, const Expectations& expectations, const QueueRun& run) {
    VerifiedRun verified = verify_under(reference_poison, staged, watch, expectations, run);
    return std::ranges::any_of(expectations, poison_could_pass)
               ? verify_under(other_poison, staged, watch, expectations, run)
               : verified;
}

} // namespace gputune
