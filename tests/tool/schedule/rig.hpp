#pragma once

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {

/// A sandbox with small kernels whose results are known exactly. Each job takes N.
///   smooth.yaml  y[i] = x[i - 1] + x[i] + x[i + 1], which needs a halo; total += the sum of x
///   place.yaml   each block writes its own place and the grid's size, through a function that is not inlined
///   step.yaml    y[i] += x[i]
class Rig : public Sandbox {
public:
    Rig();

    /// A copy of one of the jobs with some text replaced, under the same name.
    void edit(const std::string& name, const std::string& from, const std::string& to) const;
    /// Runs on the device under test, or on two of its kind.
    [[nodiscard]] Json on_one(std::vector<std::string> words) const;
    [[nodiscard]] Json on_two(std::vector<std::string> words) const;
    /// What a command that must end with this code says.
    [[nodiscard]] std::string refusal(std::vector<std::string> words, const std::string& devices, int status) const;
    /// The contents of a saved .npy file of int32.
    [[nodiscard]] std::vector<int> saved(const std::string& name) const;
};

/// Two cores where there are two, and otherwise two workers on one device.
std::string two_devices();

} // namespace gputune
