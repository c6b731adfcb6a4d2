#include "profiler/measure/self_test.hpp"

#include "profiler/verify/mismatch.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// Whether the grid seems too small: it wrote a prefix that covers most elements, with the same number per thread.
bool grid_ran_out(Comparer& device, const Expected& expected, const Variant& variant) {
    const std::size_t written = expected.summary.totals.summed;
    return expected.values_again && written < expected.count && written > expected.count / 2 &&
           std::ranges::any_of(
               variant.launches,
               [&](const Launch& launch) { return written % (volume(launch.grid) * volume(launch.block)) == 0; }) &&
           add_up(device, expected.values.get(), expected.type, written, expected.values_again.get()).totals.summed ==
               written;
}

/// Whether `expect` asks outright for these contents, which are the fill or, if null, zeros.
bool is_asked_for(Comparer& device, const Buffer& buffer, const Expected& expected, const std::byte* contents) {
    Buffer exact = buffer;
    exact.tolerance = Tolerance{};
    return buffer.expected && buffer.expected_is_literal && would_pass(device, exact, contents, expected);
}

void refuse_if_passes(Comparer& device, const Buffer& buffer, const Expected& expected, const std::byte* contents) {
    if (!would_pass(device, buffer, contents, expected) || is_asked_for(device, buffer, expected, contents)) {
        return;
    }
    Buffer strict = buffer;
    strict.tolerance = Tolerance{};
    Buffer unmeasured = buffer;
    unmeasured.rounding.reset();
    Expected without_measured = expected;
    without_measured.measured = nullptr;
    const bool within_tolerance = buffer.tolerance && !would_pass(device, strict, contents, expected);
    const std::string cure =
        within_tolerance ? "Lower its `tolerance`"
        : buffer.rounding && !would_pass(device, unmeasured, contents, without_measured)
            ? "The default's own rounding is as large as its result: accumulate more precisely, or write a `tolerance`"
        : contents == nullptr
            ? fmt::format(
                  "Check the fills and scalars that {} is computed from, or write `expect: 0` if zeros are right",
                  buffer.name)
            : fmt::format("Choose fills and scalars that change {0} by more than its rounding, or write `expect: "
                          "'{0}[i]'` if it should not change",
                          buffer.name);
    const std::string reason =
        fmt::format("a kernel that {} {} would pass against {}, so passing would prove nothing. {}",
                    contents == nullptr ? "wrote only zeros to" : "did nothing to", buffer.name,
                    buffer.expected ? "`expect`" : "it", cure);
    if (buffer.expected || within_tolerance) {
        throw InputError("{}", reason);
    }
    throw KernelFailure(Status::wrong, reason);
}

} // namespace

void refuse_idle_kernels(Comparer& device, const Buffer& buffer, const Expected& expected) {
    // The answer depends only on what the summary was made from, and on the allowance.
    const Tolerance tolerance = buffer.tolerance.value_or(Tolerance{-1});
    const std::string key = fmt::format("{} {} {} {}", tolerance.relative, tolerance.absolute, tolerance.rms_share,
                                        buffer.rounding ? "measured " + buffer.rounding->allowed.id() : "");
    if (expected.is_the_fill || *expected.summary.passed_self_test == key) {
        return;
    }
    refuse_if_passes(device, buffer, expected, nullptr);
    if (expected.fill) {
        refuse_if_passes(device, buffer, expected, expected.fill.get());
    }
    *expected.summary.passed_self_test = key;
}

void require_discriminating(const Staged& staged, const Expectations& expectations, bool is_own_reference) {
    Device& device = staged.device();
    bool any_changes = false;
    for (std::size_t index = 0; index < expectations.size(); ++index) {
        const Buffer& buffer = staged.outputs()[index].buffer;
        const std::optional<Expected>& expected = expectations[index];
        any_changes = any_changes || (expected ? !expected->is_the_fill || buffer.expected : !buffer.is_variable);
        if (!expected || expected->is_the_fill || expected->count == 0) {
            continue;
        }
        if (is_own_reference && buffer.verify == Verify::elements &&
            grid_ran_out(device, *expected, staged.variant())) {
            throw KernelFailure(
                Status::wrong, fmt::format("its grid ends before {0} does: {0}[{1}] to {0}[{2}] are not written. Round "
                                           "the grid up with ceil(), or give {0} a `fill` if that is meant",
                                           buffer.name, expected->summary.totals.summed, expected->count - 1));
        }
        // Adding to either poison can leave its bits unchanged, so an accumulator buffer also looks unwritten.
        if (expected->summary.written() == 0) {
            throw KernelFailure(Status::wrong,
                                fmt::format("it sets no element of {}. Give a `fill` to a buffer that is read or added "
                                            "to, and `verify: false` to scratch space",
                                            buffer.name));
        }
        refuse_idle_kernels(device, buffer, *expected);
    }
    if (!any_changes && !staged.variant().buffers.empty()) {
        throw KernelFailure(Status::wrong, "it changes no buffer, so there is nothing to verify: check the sizes, "
                                           "scalars and fills, or give the output an `expect`");
    }
}

void require_repeatable(Comparer& device, const Buffer& buffer, const std::byte* second_run,
                        const Expected& first_run) {
    constexpr std::string_view cure =
        "Give a `fill` to each buffer that is read or added to, and `verify: false` to scratch space";
    if (const std::uint64_t nans = first_run.summary.totals.nans; nans > 0) {
        throw KernelFailure(Status::wrong, fmt::format("its output has a NaN, in {} of the {} elements of {}. {}", nans,
                                                       buffer.count, buffer.name, cure));
    }
    if (const CheckedOutput again = check_output(device, buffer, second_run, first_run, other_poison); again.mismatch) {
        throw KernelFailure(
            Status::wrong,
            fmt::format(
                "its output changes from run to run: {}. {}. If only its order varies, say `verify: {{as: sorted}}`",
                *again.mismatch, cure),
            Cause::configuration, again.may_be_rounding);
    }
}

} // namespace gputune
