#pragma once

// How far an output may be from what is expected. docs/verification.md gives the reasons for each figure.

#include "profiler/verify/expected.hpp"

namespace gputune {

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
