#pragma once

#include "profiler/base/statistics.hpp"
#include "profiler/client/verifier.hpp"
#include "profiler/device/evaluator.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

namespace gputune {

/// Runs a job's trials on identical devices. Each pending visit has a thread, which waits for a compiler and then for
/// the device, so that compiling goes on while the device measures. The verifier and executors must outlive it.
class JobEvaluator : public Evaluator {
public:
    /// `earlier` are this job's stored trials. They count as verified, and are reused for trials of the same identity.
    JobEvaluator(Verifier& verifier, const std::vector<Executor*>& executors, const std::vector<Trial>& earlier = {});
    ~JobEvaluator() override;

    [[nodiscard]] std::size_t capacity() const override;
    void submit(Visit visit) override;
    Trial next() override;
    void cancel() override;
    [[nodiscard]] double elapsed_ms() const override { return clock_.elapsed_ms(); }

private:
    struct Lane {
        explicit Lane(Executor& used) : executor(used) {}
        Executor& executor;
        std::mutex turn; ///< Held while using the device.
        bool lost = false;
    };

    void work(std::size_t lane, const std::stop_token& closing);
    Trial run(const Visit& visit, std::size_t lane, const std::stop_token& cancelled, const std::stop_token& closing);
    [[nodiscard]] bool gains_from_draws(const MeasureRequest& request) const;
    void verify_on_draw(Trial& trial, Executor& executor, int draw, const std::stop_token& stop);
    [[nodiscard]] std::optional<Trial> duplicate_of(const Trial& trial) const;
    void remember(const Trial& trial);
    [[nodiscard]] std::deque<Visit>::iterator first_visit_for(std::size_t lane);

    Verifier& verifier_;
    Stopwatch clock_;
    std::deque<Lane> lanes_;

    mutable std::mutex mutex_;
    std::condition_variable_any submitted_;
    std::condition_variable ended_;
    std::deque<Visit> waiting_;
    std::deque<std::variant<Trial, std::exception_ptr>> results_;
    std::stop_source cancel_;
    std::map<Hash, Trial> by_identity_;
    std::set<Hash> verified_;

    std::vector<std::jthread> threads_;
};

} // namespace gputune
