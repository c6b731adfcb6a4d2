#pragma once

// The test of whether an output holds what is expected.

#include "profiler/device/trial.hpp"
#include "profiler/verify/expected.hpp"

namespace gputune {

struct CheckedOutput {
    OutputCheck check;
    std::optional<std::string> mismatch; ///< Describes the mismatch, if there is one.
    bool may_be_rounding = false;        ///< See KernelFailure::may_be_rounding.
    Cause cause = Cause::configuration;
};

/// `poison` is what the output held before the launch, if it has no fill.
CheckedOutput check_output(Comparer& device, const Buffer& buffer, const std::byte* actual, const Expected& expected,
                           std::uint8_t poison);

/// Whether the output would pass if it held `contents`, which is its fill, or null for a zero in each element.
bool would_pass(Comparer& device, const Buffer& buffer, const std::byte* contents, const Expected& expected);

/// Throws KernelFailure if the result is a mismatch.
OutputCheck require_match(CheckedOutput result);

/// Advice for a scratch variable, whose contents need not match.
std::string scratch_variable_hint(const std::string& name);

/// Describes a pattern of errors that are each within tolerance, but that together cannot be due to rounding. `name`
/// names the output in the message. docs/verification.md lists the patterns.
std::optional<std::string> find_pattern(const std::string& name, const Buffer& buffer, const Expected& expected,
                                        const ErrorTally<double>& errors);

struct DeviceArray {
    const std::byte* data;
    Scalar type;
    std::size_t count; ///< The number of scalars.
    std::size_t lanes; ///< The scalars of one vector, which stay together.
};

/// The array on the host, in rising order. Up to `unwritten` scalars that hold `poison` are put last.
DeviceData sorted_copy(Comparer& device, const DeviceArray& array, std::uint8_t poison, std::size_t unwritten);

// Verification of results that no one device holds: those merged from several, and those too large for any.

/// Compares the host's memory, on every core. Thread-safe.
Comparer& host_comparer();

/// The expectation for `host_comparer` of a buffer that has `expected`. `source` names where the values came from.
Expected expected_on_host(const Buffer& buffer, const std::string& source);

bool same_bytes(const Blob& one, const Blob& other);

/// Zeroed memory for results. Two runs need not give the same bits, so no recipe can name its contents.
Blob fresh_blob(std::size_t bytes);

} // namespace gputune
