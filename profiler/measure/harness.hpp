#pragma once

#include "profiler/measure/held_jobs.hpp"
#include "profiler/measure/streamer.hpp"

namespace gputune {

/// Handles the requests that run kernels, on any device. Kernel faults are thrown as KernelFailure.
class Harness {
public:
    Harness(Device& device, Watch& watch)
        : device_(device), watch_(watch), workspace_(device), expectations_(workspace_, watch), pins_(device),
          streamer_(workspace_, expectations_, watch, pins_), held_(workspace_, watch, pins_) {}

    Measurement answer(const MeasureRequest& request);
    CountRequest::Answer answer(const CountRequest& request);
    CountersRequest::Answer answer(const CountersRequest& request);
    RoundingRequest::Answer answer(const RoundingRequest& request);
    Stages answer(const StagesRequest& request);
    /// HoldRequest, TurnRequest and PlanRequest.
    template <class Question>
    typename Question::Answer answer(const Question& request) {
        device_.allow_overlap(true);
        return held_.answer(request);
    }
    /// Drops all cached state after a faulty kernel, which may have written anywhere.
    void forget_all();

private:
    /// Verifies the variant if asked, and learns which buffers need restoring. Has no spans if that took no run.
    VerifiedRun prepare(Staged& staged, const MeasureRequest& request);
    Measurement measure(const MeasureRequest& request);
    std::vector<Blob> download(const Staged& staged, const std::vector<bool>& unchanged);

    Device& device_;
    Watch& watch_;
    Workspace workspace_;
    ExpectationMaker expectations_;
    Pins pins_;
    Streamer streamer_;
    HeldJobs held_;
    std::map<Hash, std::vector<bool>> read_only_; ///< Keyed by variant identity.
};

} // namespace gputune
