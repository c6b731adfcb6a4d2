#pragma once

// What a running program's bandit has learned.

#include "db/store.hpp"

#include <map>
#include <string>

namespace gputune {

struct OnlineArm {
    std::int64_t count = 0;
    double log_mean = 0;    ///< The mean of the log times.
    double log_squares = 0; ///< The sum of squared deviations of the log times.
};

/// Keyed by the arm's value, such as a block size.
using OnlineArms = std::map<std::int64_t, OnlineArm>;

/// Replaces these arms, and keeps any others of that name and device.
void save_online_arms(const Store& store, const std::string& name, const std::string& device, const OnlineArms& arms);
OnlineArms stored_online_arms(const Store& store, const std::string& name, const std::string& device);

} // namespace gputune
