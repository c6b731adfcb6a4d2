#include "profiler/client/job_evaluator.hpp"

#include "profiler/base/process.hpp"
#include "profiler/client/slicing.hpp"
#include "profiler/device/launch_checks.hpp"

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

/// Whether the data is too large to keep two random draws at once.
bool is_large(const Variant& variant) {
    constexpr std::size_t large = std::size_t{1} << 20U;
    std::size_t bytes = 0;
    std::ranges::for_each(variant.buffers, [&](const Buffer& buffer) { bytes += buffer.bytes(); });
    return bytes > large;
}

/// A GPU can measure one visit while all compilers are busy with others. The CPU device cannot.
std::size_t slots_of(const Executor& executor) {
    return executor.compilers() + (executor.info().kind == DeviceKind::cpu ? 0 : 1);
}

void record_fault(Trial& trial, const Fault& fault) {
    trial.status = fault.status;
    trial.reason = fault.reason;
    trial.cause = fault.cause;
    trial.launches = fault.launches;
}

void record_times(Trial& trial, Measurement measurement) {
    trial.launches = measurement.launches;
    trial.checks = std::move(measurement.checks);
    trial.draws = trial.checks.empty() ? 0 : 1;
    trial.time_ms = median(measurement.samples_ms);
    trial.samples_ms = std::move(measurement.samples_ms);
    for (std::size_t step = 0; step < measurement.step_ms.size(); ++step) {
        trial.steps.at(step).time_ms = measurement.step_ms[step];
    }
    if (!std::isfinite(trial.time_ms) || trial.time_ms <= 0) {
        record_fault(trial, {Status::crash, fmt::format("the timer gave {} ms, which is no measurement", trial.time_ms),
                             Cause::toolchain, std::nullopt, trial.launches});
        trial.time_ms = 0;
        trial.samples_ms.clear();
    }
}

} // namespace

JobEvaluator::JobEvaluator(Verifier& verifier, const std::vector<Executor*>& executors,
                           const std::vector<Trial>& earlier)
    : verifier_(verifier) {
    for (const Trial& trial : earlier) {
        remember(trial);
    }
    for (Executor* executor : executors) {
        lanes_.emplace_back(*executor);
    }
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
        for (std::size_t slot = 0; slot < slots_of(*executors[lane]); ++slot) {
            threads_.emplace_back([this, lane](const std::stop_token& closing) { work(lane, closing); });
        }
    }
}

JobEvaluator::~JobEvaluator() {
    JobEvaluator::cancel();
    // Stop all threads before joining any, since one may be waiting for a device that another holds.
    for (std::jthread& thread : threads_) {
        thread.request_stop();
    }
}

std::size_t JobEvaluator::capacity() const {
    const std::scoped_lock lock(mutex_);
    std::size_t slots = 0;
    for (const Lane& lane : lanes_) {
        slots += lane.lost ? 0 : slots_of(lane.executor);
    }
    return std::max<std::size_t>(slots, 1);
}

void JobEvaluator::submit(Visit visit) {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(visit));
    submitted_.notify_all();
}

Trial JobEvaluator::next() {
    std::unique_lock lock(mutex_);
    // A signal handler cannot notify a condition variable.
    while (!ended_.wait_for(lock, std::chrono::milliseconds(20), [&] { return !results_.empty(); })) {
        check_interrupt();
    }
    auto result = std::move(results_.front());
    results_.pop_front();
    if (const auto* error = std::get_if<std::exception_ptr>(&result)) {
        std::rethrow_exception(*error);
    }
    return std::get<Trial>(std::move(result));
}

void JobEvaluator::cancel() {
    const std::scoped_lock lock(mutex_);
    std::exchange(cancel_, {}).request_stop();
    waiting_.clear();
    results_.clear();
}

std::deque<Visit>::iterator JobEvaluator::first_visit_for(std::size_t lane) {
    // Visits pinned to a lost device go to the first remaining one, so that a race still runs on a single device.
    const auto fallback = static_cast<std::size_t>(std::ranges::find(lanes_, false, &Lane::lost) - lanes_.begin());
    return std::ranges::find_if(waiting_, [&](const Visit& visit) {
        return !lanes_[lane].lost &&
               (!visit.device || lane == (lanes_.at(*visit.device).lost ? fallback : *visit.device));
    });
}

void JobEvaluator::work(std::size_t lane, const std::stop_token& closing) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, closing, [&] { return first_visit_for(lane) != waiting_.end(); })) {
        const auto taken = first_visit_for(lane);
        const Visit visit = std::move(*taken);
        waiting_.erase(taken);
        const std::stop_token cancelled = cancel_.get_token();
        lock.unlock();
        std::variant<Trial, std::exception_ptr> result;
        bool lost = false;
        try {
            result = run(visit, lane, cancelled, closing);
        } catch (const ExecutorLost&) {
            lost = true;
            result = std::current_exception();
        } catch (...) {
            result = std::current_exception();
        }
        lock.lock();
        lanes_[lane].lost = lanes_[lane].lost || lost;
        if (cancelled.stop_requested()) {
            continue;
        }
        if (lost && !std::ranges::all_of(lanes_, &Lane::lost)) {
            waiting_.push_front(visit);
            submitted_.notify_all();
        } else {
            results_.push_back(std::move(result));
            ended_.notify_one();
        }
    }
}

void JobEvaluator::remember(const Trial& trial) {
    if (trial.identity.empty()) {
        return;
    }
    const std::scoped_lock lock(mutex_);
    by_identity_.insert_or_assign(trial.identity, trial);
    if (trial.status == Status::ok) {
        verified_.insert(trial.identity);
    } else {
        verified_.erase(trial.identity);
    }
}

std::optional<Trial> JobEvaluator::duplicate_of(const Trial& trial) const {
    const std::scoped_lock lock(mutex_);
    const auto found = by_identity_.find(trial.identity);
    if (found == by_identity_.end() || found->second.config == trial.config) {
        return std::nullopt;
    }
    Trial duplicate = found->second;
    duplicate.config = trial.config;
    duplicate.compile_ms = trial.compile_ms;
    duplicate.launches = 0;
    duplicate.draws = 0;
    duplicate.reused = true;
    return duplicate;
}

bool JobEvaluator::gains_from_draws(const MeasureRequest& request) const {
    const bool is_own_truth = verifier_.truth_is_a_configuration() && request.references.size() == 1 &&
                              identity_of(request.references[0].variant) == identity_of(request.variant);
    return verifier_.resolver().has_random_fills() && !is_own_truth;
}

void JobEvaluator::verify_on_draw(Trial& trial, Executor& executor, int draw, const std::stop_token& stop) {
    Reply reply;
    try {
        auto prepared = verifier_.prepare(executor, trial.config, nullptr, stop, draw);
        if (std::holds_alternative<Fault>(prepared)) {
            return;
        }
        auto& request = std::get<MeasureRequest>(prepared);
        add_streams(executor, request, verifier_.resolver().job(), trial.config, nullptr, stop);
        request.sampling = {.max_samples = 0};
        request.last_use_of_data = is_large(request.variant);
        reply = verifier_.run(executor, trial.config, request, stop);
    } catch (const InputError&) {
        // On this draw `expect` cannot be evaluated, or is all zeros. That is not the configuration's fault.
        return;
    }
    if (auto* fault = std::get_if<Fault>(&reply); fault == nullptr) {
        trial.draws += 1;
        trial.launches += std::get<Measurement>(reply).launches;
    } else if (!fault->reference && fault->status != Status::limits) {
        trial = {.config = trial.config, .steps = trial.steps, .identity = trial.identity, .device = trial.device};
        fault->reason = "on another draw of the random fills, " + fault->reason;
        record_fault(trial, *fault);
    }
}

Trial JobEvaluator::run(const Visit& visit, std::size_t lane, const std::stop_token& cancelled,
                        const std::stop_token& closing) {
    Executor& executor = lanes_[lane].executor;
    Trial trial{.config = visit.config, .device = lane};
    auto prepared = verifier_.prepare(executor, visit.config, &trial.compile_ms, cancelled);
    if (const auto* fault = std::get_if<Fault>(&prepared)) {
        record_fault(trial, *fault);
        return trial;
    }
    auto& request = std::get<MeasureRequest>(prepared);
    if (const auto fault =
            add_streams(executor, request, verifier_.resolver().job(), visit.config, &trial.compile_ms, cancelled)) {
        record_fault(trial, *fault);
        return trial;
    }
    const std::string streams = request.streaming ? fmt::format(" in {} streams", request.streaming->streams) : "";
    trial.steps = describe_steps(request.variant, executor.info());
    Hasher identity;
    identity.add(identity_of(request.variant) + streams);
    std::ranges::for_each(request.references, [&](const Reference& one) { identity.add(identity_of(one.variant)); });
    trial.identity = identity.finish();

    // Aborting a launch would kill the device's worker, so a cancelled visit that holds the device runs to its end.
    const std::scoped_lock turn(lanes_[lane].turn);
    if (cancelled.stop_requested()) {
        return trial;
    }
    if (auto duplicate = visit.fresh || visit.verify_again ? std::nullopt : duplicate_of(trial)) {
        trial = std::move(*duplicate);
    } else {
        request.sampling = visit.sampling;
        {
            const std::scoped_lock lock(mutex_);
            request.verify = visit.verify_again || !verified_.contains(trial.identity);
        }
        const bool draws_follow = visit.verify_again && gains_from_draws(request);
        request.last_use_of_data = draws_follow && is_large(request.variant);
        Reply reply = verifier_.run(executor, visit.config, request, closing);
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            if (fault->reference && !request.references.empty()) {
                refuse_failed_reference(request.references.at(*fault->reference).name, *fault);
            }
            record_fault(trial, *fault);
            const bool may_be_the_cut = fault->status == Status::wrong || fault->status == Status::crash;
            trial.reason += !streams.empty() && may_be_the_cut
                                ? fmt::format("; if only with several streams, {}", slicing_hint)
                                : "";
        } else {
            record_times(trial, std::get<Measurement>(std::move(reply)));
        }
        request = {};
        for (int draw = 1; draws_follow && draw <= further_draws && trial.status == Status::ok; ++draw) {
            verify_on_draw(trial, executor, draw, closing);
        }
        remember(trial);
    }
    if (trial.status == Status::ok) {
        trial.score = verifier_.resolver().score(trial.config, trial.time_ms);
    }
    return trial;
}

} // namespace gputune
