#pragma once

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {

/// A git repository whose one commit has job.yaml, k.cu and settle.cuh. The kernel's time follows STEPS, and its
/// output does not.
class Repository : public Sandbox {
public:
    Repository();

    static std::string header(int steps, const std::string& factor = "2");
    /// `more` are further lines of YAML.
    static std::string job(const std::string& more = "", const std::string& output_keys = "");

    void git(std::vector<std::string> words) const;
    void commit() const;
    /// With a threshold so wide that no load on the machine can sway the outcome.
    [[nodiscard]] static std::vector<std::string> words(std::vector<std::string> more);
    [[nodiscard]] Json check(int status, std::vector<std::string> more = {"job.yaml", "--against", "HEAD"}) const {
        return json(words(std::move(more)), status);
    }
    /// What a check that ends with this exit code says on standard error.
    [[nodiscard]] std::string complaint(int status, std::vector<std::string> more) const;
};

} // namespace gputune
