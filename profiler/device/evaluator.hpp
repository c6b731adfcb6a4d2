#pragma once

#include "profiler/device/sampling.hpp"
#include "profiler/device/trial.hpp"

namespace gputune {

/// A request for one Trial.
struct Visit {
    Config config;
    Sampling sampling;
    /// A configuration is always verified at its first visit. This asks for it again, to catch data races, and
    /// on other draws of the random fills.
    bool verify_again = false;
    /// Launch it even if a configuration of the same identity has been timed already, as a race must.
    bool fresh = false;
    /// Empty means whichever device is free first.
    std::optional<std::size_t> device;
};

/// Where trials run: local workers, ranks of a cluster, or a recording. Visits end in any order.
class Evaluator {
public:
    virtual ~Evaluator() = default;
    /// How many visits to have pending so that every compiler and device stays busy.
    [[nodiscard]] virtual std::size_t capacity() const = 0;
    virtual void submit(Visit visit) = 0;
    /// Waits for a pending visit to end. Throws Interrupted after Ctrl-C.
    virtual Trial next() = 0;
    /// Forgets every pending visit, as when the budget has run out.
    virtual void cancel() = 0;
    /// The clock for budgets: wall time, or simulated time in a replay.
    [[nodiscard]] virtual double elapsed_ms() const = 0;
};

} // namespace gputune
