#include "profiler/measure/held_jobs.hpp"

#include "profiler/measure/expectations.hpp"
#include "profiler/verify/mismatch.hpp"

#include <algorithm>
#include <set>

namespace gputune {
namespace {

/// A module's variables are shared by all who load it, so code that has any is loaded anew for each owner.
Variant with_own_variables(Variant variant, const std::string& owner) {
    for (Program& program : variant.programs) {
        Binary& binary = program.binary.value();
        binary.hash += binary.symbols.empty() ? "" : owner;
    }
    return variant;
}

bool has_state(const Variant& variant) {
    return std::ranges::any_of(variant.programs, [](const Program& program) {
        return std::ranges::any_of(program.binary.value().symbols, &CompiledSymbol::writable);
    });
}

/// Returns (job, copy) index pairs.
std::set<std::pair<std::size_t, std::size_t>> launched_copies(const std::vector<Action>& actions) {
    std::set<std::pair<std::size_t, std::size_t>> copies;
    for (const Action& action : actions) {
        if (action.kind == Action::Kind::launch) {
            copies.emplace(action.job, action.copy);
        }
    }
    return copies;
}

} // namespace

void HeldJobs::Copy::restore_symbols() {
    whole.restore_symbols();
    if (sliced) {
        sliced->restore_symbols();
    }
}

HeldJobs::Job& HeldJobs::job(std::size_t number) {
    const auto found = jobs_.find(number);
    if (found == jobs_.end()) {
        throw KernelFailure(Status::crash, "its worker ended, and its data was lost");
    }
    return found->second;
}

Held HeldJobs::answer(const HoldRequest& request) {
    jobs_.erase(request.job);
    Job& held = jobs_[request.job];
    for (std::size_t number = 0; number < request.copies; ++number) {
        const std::string owner = fmt::format("job {} copy {}", request.job, number);
        if (number == 0 || has_state(request.variant)) {
            held.variants.push_back(with_own_variables(request.sliced.value_or(Variant{}), owner));
            held.variants.push_back(with_own_variables(request.variant, owner));
        }
        Copy& copy = held.copies.emplace_back(Copy{{workspace_, held.variants.back(), owner}});
        if (request.sliced) {
            copy.sliced.emplace(workspace_, held.variants.end()[-2], owner);
        }
        copy.whole.restore();
        copy.whole.poison(reference_poison);
    }
    for (const Blob& host : request.hosts) {
        held.hosts.push_back(pins_.pin(host));
    }
    device_.finish();
    return {};
}

void HeldJobs::launch(const Action& action, bool timed) {
    Copy& copy = job(action.job).copies.at(action.copy);
    Staged& staged = action.range ? copy.sliced.value() : copy.whole;
    KernelCall call = staged.call(action.index);
    call.range = action.range;
    call.stream = action.stream;
    call.timed = timed;
    staged.mark_changed();
    staged.module(action.index).launch(call);
}

TurnTimes HeldJobs::answer(const TurnRequest& request) {
    Job& held = job(request.job);
    Staged& staged = held.copies.at(request.copy).whole;
    if (request.only_poison) {
        staged.poison(reference_poison);
        device_.finish();
        return {};
    }
    const auto on_device = [&](const Transfer& part) { return staged.memory(part.buffer).data.get() + part.offset; };
    const auto on_host = [&](const Transfer& part) { return held.hosts.at(part.host)->data() + part.offset; };
    const std::size_t steps = staged.variant().launches.size();
    held.copies[request.copy].restore_symbols();
    const std::vector<Span> marks = watch_.run(device_, steps + 1, 1, [&] {
        device_.mark(0);
        for (const Transfer& part : request.uploads) {
            device_.copy(on_device(part), on_host(part), part.bytes, 0);
        }
        device_.mark(0);
        for (std::size_t step = 0; step < steps; ++step) {
            launch({.job = request.job, .copy = request.copy, .index = step, .range = request.range}, false);
        }
        device_.mark(0);
        for (const Transfer& part : request.downloads) {
            device_.copy(on_host(part), on_device(part), part.bytes, 0);
        }
        device_.mark(0);
    });
    const auto stage_ms = [&](std::size_t stage) { return marks.at(stage + 1).start_ms - marks[stage].start_ms; };
    return {stage_ms(0), stage_ms(1), stage_ms(2)};
}

std::vector<Span> HeldJobs::run_plan(const std::vector<Action>& actions, bool poison, bool trace) {
    std::size_t kernels = 0;
    for (const auto& [number, copy] : launched_copies(actions)) {
        Staged& staged = job(number).copies.at(copy).whole;
        staged.restore();
        job(number).copies[copy].restore_symbols();
        if (poison) {
            staged.poison(reference_poison);
        }
        kernels += staged.variant().launches.size();
    }
    std::set<int> streams;
    std::ranges::transform(actions, std::inserter(streams, streams.end()), &Action::stream);
    streams.erase(0);
    return watch_.run(device_, kernels, 1, [&] {
        device_.flush_cache();
        device_.mark(0);
        std::ranges::for_each(streams, [&](int stream) { device_.wait_for(stream, 0); });
        for (const Action& action : actions) {
            if (action.kind == Action::Kind::launch) {
                launch(action, trace);
            } else if (action.kind == Action::Kind::wait) {
                device_.wait_for(action.stream, action.other_stream);
            } else {
                const Memory& to = job(action.job).copies.at(action.copy).whole.memory(action.index);
                const Memory& from = job(action.from_job).copies.front().whole.memory(action.from_buffer);
                device_.copy(to.data.get(), from.data.get(), std::min(to.size, from.size), action.stream);
            }
        }
        std::ranges::for_each(streams, [&](int stream) { device_.wait_for(0, stream); });
        device_.mark(0);
    });
}

void HeldJobs::check(const Staged& staged) {
    for (const Output& output : staged.outputs()) {
        if (output.buffer.expected && output.buffer.verify != Verify::never && !output.buffer.is_variable) {
            Expected expected = given_expectation(workspace_, output);
            expected.source = "the unsliced run";
            require_match(check_output(device_, output.buffer, output.memory.data.get(), expected, reference_poison));
        }
    }
}

PlanTimes HeldJobs::answer(const PlanRequest& request) {
    if (request.verify) {
        run_plan(request.actions, true, false);
        for (const auto& [number, copy] : launched_copies(request.actions)) {
            check(job(number).copies[copy].whole);
        }
    }
    PlanTimes times;
    for (int sample = 0; sample < request.samples; ++sample) {
        const std::vector<Span> marks = run_plan(request.actions, false, false);
        times.samples_ms.push_back(marks.back().start_ms - marks.front().start_ms);
    }
    const std::vector<Span> spans = request.trace ? run_plan(request.actions, false, true) : std::vector<Span>{};
    for (std::size_t index = 1; index + 1 < spans.size(); ++index) {
        times.launches.push_back({spans[index].start_ms - spans[0].start_ms, spans[index].end_ms - spans[0].start_ms});
    }
    return times;
}

} // namespace gputune
