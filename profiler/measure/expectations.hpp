#pragma once

#include "profiler/measure/staged.hpp"

#include <deque>

namespace gputune {

/// One for each of Staged::outputs; nothing for one that is not verified.
using Expectations = std::vector<std::optional<Expected>>;

/// The output must have `expected`.
Expected given_expectation(Workspace& workspace, const Output& output);

/// Computes what each output of a variant should hold, and remembers what its references wrote.
class ExpectationMaker {
public:
    ExpectationMaker(Workspace& workspace, Watch& watch) : workspace_(workspace), watch_(watch) {}

    /// Each output's `expected`, or else a reference's output. With no references, the variant is its own reference. A
    /// reference may share the variant's memory, so call this before a run. Refuses expectations that a wrong kernel
    /// could meet, and a reference whose output is not repeatable.
    Expectations checked(const Staged& staged, const std::vector<Reference>& references);
    /// The same without those checks, which may need the rounding to be measured first.
    Expectations unchecked(const Staged& staged, const std::vector<Reference>& references);
    void forget_all() { remembered_.clear(); }

private:
    /// What a reference wrote to one output. It has no values if the reference did not write to that output.
    struct Written {
        Scalar type = Scalar::uint8;
        std::size_t count = 0;
        std::shared_ptr<Allocation> values;
        std::shared_ptr<Allocation> again;
    };
    using Outputs = std::map<std::string, Written>;

    Expectations make(const Staged& staged, const std::vector<Reference>& references, bool check);
    Outputs outputs_of(const Variant& reference, bool check);
    Outputs run_reference(const Variant& reference, const Hash& key, bool check);

    Workspace& workspace_;
    Watch& watch_;
    std::deque<std::pair<Hash, Outputs>> remembered_;
};

struct VerifiedRun : GuardedRun {
    std::vector<OutputCheck> checks;
};

/// Runs the variant and checks every output. A wrong one is a KernelFailure that names the first wrong element.
VerifiedRun verify(Staged& staged, Watch& watch, const Expectations& expectations, const QueueRun& run = launch_whole);

} // namespace gputune
