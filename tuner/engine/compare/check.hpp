#pragma once

// The `check` command: verifies jobs, and times them against an earlier revision.

#include "tuner/engine/compare/pairing.hpp"
#include "tuner/engine/output_guard.hpp"

namespace gputune::gate {

struct CheckRequest {
    std::vector<std::string> jobs; ///< Job files, and folders of them.
    std::vector<std::string> sets;
    std::string against; ///< A saved baseline or a git revision. Empty for none.
    std::string save;    ///< The baseline name to save the working tree as. Empty for none.
    Policy policy;
};

class Check {
public:
    /// Reads the jobs of both revisions, and needs no device. Throws InputError.
    Check(CheckRequest request, Environment environment);
    Check(const Check&) = delete;
    Check& operator=(const Check&) = delete;

    /// Reports each case's outcome as soon as it is known.
    CheckResult run(Executor& executor, const OutputGuard& guard);
    /// Saves the working tree as a baseline, if that was requested and the check passed.
    void save(const CheckResult& result);

private:
    CheckRequest request_;
    Environment environment_;
    std::vector<fs::path> places_;
    std::unique_ptr<Revision> baseline_;
    Snapshot snapshot_; ///< The jobs record the links that they follow here.
    JobList list_;
};

} // namespace gputune::gate
