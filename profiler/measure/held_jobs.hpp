#pragma once

#include "profiler/measure/staged.hpp"
#include "profiler/measure/watch.hpp"
#include "profiler/measure/workspace.hpp"

#include <deque>

namespace gputune {

/// Jobs that stay resident on the device while the parent sends turns or plans that run parts of them.
class HeldJobs {
public:
    HeldJobs(Workspace& workspace, Watch& watch, Pins& pins)
        : device_(workspace.device()), workspace_(workspace), watch_(watch), pins_(pins) {}

    Held answer(const HoldRequest& request);
    TurnTimes answer(const TurnRequest& request);
    PlanTimes answer(const PlanRequest& request);
    void forget_all() { jobs_.clear(); }

private:
    /// Both builds work on the same buffers.
    struct Copy {
        Staged whole;
        std::optional<Staged> sliced;

        void restore_symbols();
    };
    struct Job {
        std::deque<Variant> variants; ///< What the copies refer to.
        std::deque<Copy> copies;
        std::vector<std::shared_ptr<Pinned>> hosts;
    };

    Job& job(std::size_t number);
    void launch(const Action& action, bool timed);
    /// The first and the last span are marks.
    std::vector<Span> run_plan(const std::vector<Action>& actions, bool poison, bool trace);
    void check(const Staged& staged);

    Device& device_;
    Workspace& workspace_;
    Watch& watch_;
    Pins& pins_;
    std::map<std::size_t, Job> jobs_;
};

} // namespace gputune
