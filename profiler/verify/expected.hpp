#pragma once

// What an output should hold after a launch.

#include "profiler/device/device.hpp"
#include "profiler/device/variant.hpp"

namespace gputune {

/// A shared pointer to device memory.
using DeviceData = std::shared_ptr<const std::byte>;

/// Statistics that are computed once for each set of expected values.
struct Summary {
    Totals totals;
    std::uint64_t not_finite = 0;
    /// The next eight leave out sentinels, such as a mask's -1e9.
    double rms = 0;
    double work_rms = 0;      ///< The RMS of each element's work (see Allowance).
    double typical_work = 0;  ///< The scale of the terms that may have cancelled in any element.
    double large_share = 0;   ///< Among elements with any work, the share with at least `typical_work`.
    double held_share = 1;    ///< Among those elements, the share that is nonzero in the buffer's type.
    double mantissa_mean = 0; ///< The mean mantissa of those nonzero elements.
    double mantissa_variance = 0;
    bool is_update = false; ///< Most elements that change end nearer to their fill than to zero.
    /// For Verify::sorted: the values in order, and the same under the other poison, on the host.
    DeviceData sorted;
    DeviceData sorted_again;
    /// Shared by all copies. Names the allowance for which the self-test showed that zeros and the fill both fail.
    std::shared_ptr<std::string> passed_self_test = std::make_shared<std::string>();

    [[nodiscard]] std::uint64_t written() const { return totals.summed + not_finite; }
};

struct Expected {
    std::string source; ///< For messages: "`expect`", "the default configuration".
    Scalar type = Scalar::float32;
    std::size_t count = 0;
    DeviceData values;
    /// The reference's output under the other poison, if it leaves part of a buffer with no `fill` unwritten.
    DeviceData values_again;
    DeviceData fill;          ///< What the output holds before the launch. Null if it is poisoned.
    DeviceData measured;      ///< The buffer's Rounding::allowed, if it has one.
    bool is_the_fill = false; ///< The reference leaves the output as it was.
    Summary summary;
};

/// Adds up and samples the expected values of `buffer`, on the device.
Summary summarise(Comparer& device, const Buffer& buffer, const Expected& expected);

/// Sums `count` elements, skipping those that `again` shows to be unwritten.
Difference add_up(Comparer& device, const std::byte* values, Scalar type, std::size_t count,
                  const std::byte* again = nullptr);

/// The indices that `sample_of` reads: all of a small output, and short runs from all over a large one.
std::vector<std::size_t> sample_indices(std::size_t count);
std::vector<double> sample_of(Comparer& device, const std::byte* values, Scalar type, std::size_t count);

inline Difference compare_one(Comparer& device, const Comparison& comparison) {
    return device.compare({&comparison, 1}).front();
}

// How far an output may be from what is expected. docs/verification.md gives the reasons for each figure.

/// What a floating-point type can hold, and what arithmetic in it is taken to lose.
struct Precision {
    double epsilon;   ///< The ULP of numbers in [1, 2).
    double least_ulp; ///< Results that are smaller than this may underflow on the way.
    /// 16-bit types are stored in that width, and usually added up as floats.
    bool is_narrow;
    double sum_epsilon;
    double usual;   ///< The relative error that needs no measuring.
    double ceiling; ///< The most that the order of a sum is taken to explain, short of cancellation.
};

/// The precision of the buffer's type, or of the expected values if that is coarser.
Precision precision_of(const Buffer& buffer, const Expected& expected);

/// Whether the output is judged by what rounding can do, and not exactly or by the user's `tolerance`.
bool is_judged_by_rounding(const Buffer& buffer, const Expected& expected);

/// Leaves out Rounding::allowed, which differs from element to element.
Allowance allowance_for(const Buffer& buffer, const Expected& expected);

} // namespace gputune
