#pragma once

#include "tuner/engine/select/catalogue.hpp"
#include <string_view>

namespace gputune {

/// What the store calls the device that a caller means by "cuda:N", "cpu", "cpu:N" or nothing. Other text is a name
/// already. Throws SystemError for a GPU that is not there.
AskedDevice asked_device(std::string_view device);

} // namespace gputune
