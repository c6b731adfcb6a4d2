#pragma once

#include <string>
#include <string_view>

namespace gputune {

/// What the store calls the device that a caller means by "cuda:N", "cpu", "cpu:N" or nothing. Other text is a name
/// already. Throws SystemError for a GPU that is not there.
std::string device_name_for(std::string_view device);

} // namespace gputune
