#pragma once

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <map>

namespace gputune {

/// A sandbox with one kernel, k.cu, and its job.
class Project : public Sandbox {
public:
    /// `job` is all but the `source` line.
    Project(std::string_view source, const std::string& job);

    /// The words of an exhaustive `tune` on the device under test. The device's own parameters keep their defaults.
    [[nodiscard]] static std::vector<std::string> words(const std::vector<std::string>& more = {});
    [[nodiscard]] Json tune(const std::vector<std::string>& more = {}, int status = 0) const {
        return json(words(more), status);
    }
    /// What a `tune` that must fail with this exit code says.
    [[nodiscard]] std::string refusal(int status, const std::vector<std::string>& more = {}) const;
};

/// How each value of one integer parameter ended: "ok", or "wrong: the reason".
std::map<int, std::string> outcomes(const Json& tuned, const std::string& parameter);

} // namespace gputune
