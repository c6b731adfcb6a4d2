#include "profiler/measure/verifier.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/device/launch_checks.hpp"

#include <algorithm>

namespace gputune {
namespace {

bool needs_reference(const Buffer& buffer) {
    return buffer.verify != Verify::never && !buffer.expected;
}

Comparison bytes_equal(const std::byte* actual, const std::byte* expected, std::size_t count) {
    return {.poison = guard_byte, .count = count, .actual = actual, .expected = expected};
}

/// Whether an element that was never written could pass for a right one, by holding the very bits of the poison.
bool poison_could_pass(const Buffer& buffer, const Truth& truth) {
    return !buffer.initial && (!is_floating(buffer.type) || (truth.may_hold_nan && truth.summary.mismatches > 0));
}

/// Whether the elements written are the first ones, most of them, and just as many for each thread of a launch.
bool grid_ran_out(Device& device, const Truth& truth, const Variant& variant) {
    const std::size_t written = truth.summary.summed;
    if (!truth.values_again || written >= truth.count || written <= truth.count / 2 ||
        std::ranges::none_of(variant.launches, [&](const Launch& launch) {
            return written % (volume(launch.grid) * volume(launch.block)) == 0;
        })) {
        return false;
    }
    const Comparison head{.kind = Comparison::Kind::summary,
                          .type = truth.type,
                          .expected_type = truth.type,
                          .count = written,
                          .actual = truth.values->memory.data.get(),
                          .expected = truth.values->memory.data.get(),
                          .expected_again = truth.values_again->memory.data.get()};
    return device.compare({&head, 1}).front().summed == written;
}

/// Why passing against these truths would prove nothing, if it would not.
std::optional<std::string> gap_in(Device& device, const Truths& truths, const Variant& variant, bool is_own_truth) {
    for (const auto& [name, truth] : truths) {
        if (is_own_truth && grid_ran_out(device, truth, variant)) {
            return fmt::format(
                "its grid ends before {0} does: {0}[{1}] to {0}[{2}] are not written. Round the grid up with "
                "ceil(), or give {0} a `fill` if that is meant",
                name, truth.summary.summed, truth.count - 1);
        }
        // Adding to either poison can give the same bits back, so a buffer that is accumulated into looks like this
        // too.
        if (truth.values_again && truth.count > 0 && truth.summary.summed + truth.summary.mismatches == 0) {
            return fmt::format("it sets no element of {}. Give a `fill` to a buffer that is read or added to, and "
                               "`verify: false` to scratch space",
                               name);
        }
    }
    if (truths.size() == variant.buffers.size() && !truths.empty() &&
        std::ranges::all_of(truths, [](const auto& entry) { return entry.second.is_the_fill; })) {
        return "it changes no buffer, so there is nothing to verify: check the sizes, scalars and fills, or give the "
               "output an `expect`";
    }
    return std::nullopt;
}

} // namespace

std::vector<Span> Watch::run(Device& device, std::size_t kernels, int launches, const std::function<void()>& queue) {
    constexpr double slowdown_allowed = 4;
    state_.kernels = static_cast<int>(kernels);
    state_.expected_ms = slowdown_allowed * ms_a_launch_ * (launches - 1);
    state_.launches += state_.of_reference ? 0 : launches;
    send_(state_);
    const Stopwatch stopwatch;
    queue();
    std::vector<Span> spans = device.finish();
    ms_a_launch_ = stopwatch.elapsed_ms() / launches;
    state_.kernels = 0;
    send_(state_);
    return spans;
}

std::vector<Span> Verifier::run_guarded(Staged& staged, std::uint8_t poison, const Run& run) {
    Device& device = workspace_.device();
    const std::vector<Buffer>& buffers = staged.variant().buffers;
    staged.restore();
    staged.poison(poison);
    device.flush_cache();
    std::vector<Span> spans = watch_.run(device, staged.variant().launches.size(), 1, [&] { run(staged); });

    std::vector<Comparison> comparisons;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const Memory& memory = staged.memory(index);
        const std::byte* data = memory.data.get();
        const auto& initial = staged.initial(index);
        comparisons.push_back(bytes_equal(data - memory.guard_before, nullptr, memory.guard_before));
        comparisons.push_back(bytes_equal(data + memory.size, nullptr, memory.guard_after));
        comparisons.push_back(
            bytes_equal(data, initial ? initial->memory.data.get() : data, initial ? memory.size : 0));
    }
    const std::vector<Difference> differences = device.compare(comparisons);
    unchanged_.assign(buffers.size(), false);
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const Buffer& buffer = buffers[index];
        if (differences[3 * index].mismatches > 0) {
            throw KernelFailure(Status::wrong, fmt::format("it writes before the start of {}", buffer.name));
        }
        if (const Difference& after = differences[3 * index + 1]; after.mismatches > 0) {
            throw KernelFailure(Status::wrong,
                                fmt::format("it writes {0}[{1}], past the end of {0}, which has {2} elements",
                                            buffer.name, buffer.count + after.first / size_of(buffer.type),
                                            buffer.count));
        }
        unchanged_[index] = buffer.initial && differences[3 * index + 2].mismatches == 0;
    }
    return spans;
}

void Verifier::check_buffers(const Staged& staged, const Truths& truths, std::uint8_t poison) {
    if (const auto symbol = staged.changed_symbol()) {
        throw KernelFailure(Status::wrong,
                            fmt::format("it changes {}, and only buffers can be verified: pass a result as a "
                                        "buffer, and leave scratch variables out of `symbols`",
                                        *symbol));
    }
    const std::vector<Buffer>& buffers = staged.variant().buffers;
    for (std::size_t index = 0; index < buffers.size(); ++index) {
        const auto truth = truths.find(buffers[index].name);
        if (truth == truths.end() || (truth->second.is_the_fill && unchanged_[index])) {
            continue;
        }
        if (const auto mismatch = find_mismatch(workspace_.device(), buffers[index], staged.memory(index).data.get(),
                                                truth->second, poison)) {
            throw KernelFailure(Status::wrong, *mismatch);
        }
    }
}

std::vector<Span> Verifier::verify(Staged& staged, const Truths& truths, const Run& run) {
    std::vector<Span> spans = run_guarded(staged, reference_poison, run);
    check_buffers(staged, truths, reference_poison);
    if (std::ranges::any_of(staged.variant().buffers, [&](const Buffer& buffer) {
            return truths.contains(buffer.name) && poison_could_pass(buffer, truths.at(buffer.name));
        })) {
        spans = run_guarded(staged, other_poison, run);
        check_buffers(staged, truths, other_poison);
    }
    return spans;
}

Truths Verifier::run_reference(const Variant& reference, const std::string& name, const Hash& key) {
    Device& device = workspace_.device();
    Staged staged(workspace_, reference);
    const auto keep = [&](std::size_t index, std::string_view which) {
        const Buffer& buffer = reference.buffers[index];
        auto copy = workspace_.allocate(fmt::format("{} {} {}", which, key, buffer.name), buffer.bytes(),
                                        "the reference's output");
        device.copy(copy->memory.data.get(), staged.memory(index).data.get(), buffer.bytes(), 0);
        copy->summarised.reset();
        return copy;
    };

    run_guarded(staged, reference_poison);
    Truths truths;
    bool any_poisoned = false;
    for (std::size_t index = 0; index < reference.buffers.size(); ++index) {
        const Buffer& buffer = reference.buffers[index];
        if (needs_reference(buffer)) {
            truths[buffer.name] = {.source = name,
                                   .type = buffer.type,
                                   .count = buffer.count,
                                   .values = unchanged_[index] ? staged.initial(index) : keep(index, "truth"),
                                   .may_hold_nan = unchanged_[index],
                                   .is_the_fill = unchanged_[index]};
            any_poisoned = any_poisoned || !buffer.initial;
        }
    }
    if (any_poisoned) {
        run_guarded(staged, other_poison);
    }
    for (std::size_t index = 0; index < reference.buffers.size(); ++index) {
        const Buffer& buffer = reference.buffers[index];
        if (!needs_reference(buffer)) {
            continue;
        }
        Truth& truth = truths[buffer.name];
        truth.values_again = buffer.initial ? nullptr : keep(index, "truth again");
        summarise(device, truth);
        Truth first_run = truth;
        first_run.source = "its first run";
        const auto mismatch =
            truth.is_the_fill ? std::nullopt
                              : find_mismatch(device, buffer, staged.memory(index).data.get(), first_run, other_poison);
        if (mismatch) {
            throw KernelFailure(
                Status::wrong, fmt::format("its output has a NaN or changes from run to run: {}. Give a `fill` to each "
                                           "buffer that is read or added to, and `verify: false` to scratch space",
                                           *mismatch));
        }
    }
    return truths;
}

const Truths& Verifier::reference_outputs(const Variant& reference, const std::string& name) {
    const Hash key = identity_of(reference);
    const auto known = std::ranges::find(references_, key, &std::pair<Hash, Truths>::first);
    if (known != references_.end()) {
        return known->second;
    }
    // Two serve a comparison of two versions. The workspace cannot free what is held here.
    if (references_.size() >= 2) {
        references_.pop_front();
    }
    watch_.blame_reference(true);
    references_.emplace_back(key, run_reference(reference, name, key));
    watch_.blame_reference(false);
    return references_.back().second;
}

Truths Verifier::truths_for(const Variant& variant, const Variant& reference, const std::string& reference_name) {
    Truths truths;
    const bool any_needs_it = std::ranges::any_of(variant.buffers, needs_reference);
    const Truths outputs = any_needs_it ? reference_outputs(reference, reference_name) : Truths{};
    for (const Buffer& buffer : variant.buffers) {
        if (buffer.verify == Verify::never) {
            continue;
        }
        const auto output = outputs.find(buffer.name);
        if (buffer.expected) {
            truths[buffer.name] = expected_truth(workspace_, buffer);
        } else if (output != outputs.end() && !output->second.is_the_fill) {
            (truths[buffer.name] = output->second).source = reference_name;
        } else if (buffer.initial) {
            // Its own fill, and not the reference's, whose size may follow other parameters.
            Truth& truth =
                truths[buffer.name] = {reference_name, buffer.type, buffer.count, workspace_.upload(buffer.initial)};
            truth.may_hold_nan = truth.is_the_fill = true;
            summarise(workspace_.device(), truth);
        } else {
            throw InputError(
                "{} has no buffer '{}', so nothing says what it should hold: pass it to the reference, give "
                "it an `expect`, or say `verify: false` if it is scratch space",
                reference_name, buffer.name);
        }
    }
    if (const auto gap = gap_in(workspace_.device(), truths, variant, &variant == &reference)) {
        watch_.blame_reference(true);
        throw KernelFailure(Status::wrong, *gap);
    }
    return truths;
}

} // namespace gputune
