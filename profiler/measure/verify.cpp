#include "profiler/measure/verify.hpp"

#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// Whether an element that was never written could pass for a right one, by holding the very bits of the poison.
bool poison_could_pass(const std::optional<Expected>& expected) {
    return expected && !expected->fill && (!is_floating(expected->type) || expected->summary.totals.nans > 0);
}

VerifiedRun verify_under(std::uint8_t poison, Staged& staged, Watch& watch, const Expectations& expectations,
                         const QueueRun& run) {
    VerifiedRun verified{run_guarded(staged, watch, poison, run)};
    // Report first a failure that rounding cannot explain, to avoid a needless rounding measurement.
    std::optional<CheckedOutput> doubtful;
    for (std::size_t index = 0; index < expectations.size(); ++index) {
        const auto& [buffer, memory, initial] = staged.outputs()[index];
        const std::optional<Expected>& expected = expectations[index];
        CheckedOutput checked{{.name = buffer.name, .count = buffer.count}};
        if (expected && expected->is_the_fill && verified.unchanged[index]) {
            checked.check.kind = OutputCheck::Kind::unchanged;
            checked.check.against = expected->source;
        } else if (expected) {
            checked = check_output(staged.device(), buffer, memory.data.get(), *expected, poison);
        }
        if (!checked.may_be_rounding) {
            verified.checks.push_back(require_match(std::move(checked)));
        } else if (!doubtful) {
            doubtful = std::move(checked);
        }
    }
    if (doubtful) {
        require_match(std::move(*doubtful));
    }
    return verified;
}

} // namespace

VerifiedRun verify(Staged& staged, Watch& watch, const Expectations& expectations, const QueueRun& run) {
    VerifiedRun verified = verify_under(reference_poison, staged, watch, expectations, run);
    return std::ranges::any_of(expectations, poison_could_pass)
               ? verify_under(other_poison, staged, watch, expectations, run)
               : verified;
}

} // namespace gputune
