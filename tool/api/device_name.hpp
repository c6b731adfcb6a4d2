#pragma once

#include "tuner/engine/select/catalogue.hpp"
#include <string_view>

namespace gputune {

/// Resolves "cuda:N", "cpu", "cpu:N" or an empty string to the device's name in the store. Other text is taken as a
/// name. Throws SystemError if the GPU does not exist.
AskedDevice asked_device(std::string_view device);

} // namespace gputune
