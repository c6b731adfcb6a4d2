#pragma once

// What a buffer should hold after a launch, and the test of whether it does.

#include "profiler/measure/staged.hpp"

namespace gputune {

struct Truth {
    std::string source; ///< For messages: "`expect`", "the default configuration".
    Scalar type = Scalar::float32;
    std::size_t count = 0;
    std::shared_ptr<Allocation> values;
    /// From a reference and for a buffer with no `fill`: its output under the other poison.
    std::shared_ptr<Allocation> values_again;
    Difference summary;
    double scale = 0; ///< What Tolerance::rms_share is a share of.
    bool may_hold_nan = false;
    bool is_the_fill = false; ///< The reference left the buffer as it was.
};

/// By the buffers' names.
using Truths = std::map<std::string, Truth>;

/// Of a buffer that has `expected`.
Truth expected_truth(Workspace& workspace, const Buffer& buffer);

/// Adds up the truth's values, on the device. Tolerances and sums need it.
void summarise(Device& device, Truth& truth);

/// Why the buffer's contents are not the truth, or nothing if they are. `poison` is what it held if it has no `fill`.
std::optional<std::string> find_mismatch(Device& device, const Buffer& buffer, const std::byte* actual,
                                         const Truth& truth, std::uint8_t poison);

} // namespace gputune
