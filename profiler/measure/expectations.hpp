#pragma once

#include "profiler/measure/guarded_run.hpp"

#include <deque>

namespace gputune {

/// One for each of Staged::outputs; nothing for one that is not verified.
using Expectations = std::vector<std::optional<Expected>>;

/// Of an output that has `expected`.
Expected given_expectation(Workspace& workspace, const Output& output);

/// Works out what each output of a variant should hold, and remembers what its references wrote.
class ExpectationMaker {
public:
    ExpectationMaker(Workspace& workspace, Watch& watch) : workspace_(workspace), watch_(watch) {}

    /// Each output's `expected`, else a reference's output; with no references, the variant is its own. A reference may
    /// use the same memory as the variant, so call this before a run. Expectations that could not tell a wrong kernel
    /// from a right one are refused, as is a reference that does not repeat its own output.
    Expectations checked(const Staged& staged, const std::vector<Reference>& references);
    /// The same with none of those refusals, which may themselves need the rounding to be measured.
    Expectations unchecked(const Staged& staged, const std::vector<Reference>& references);
    void forget_all() { remembered_.clear(); }

private:
    /// What a reference left in one output. No values mean that it left the output alone.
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

} // namespace gputune
