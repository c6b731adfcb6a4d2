#include "tool/api/boundary.hpp"

#include <gputune/gputune.h>

#include <array>

namespace {

/// A fixed buffer, so that reporting out-of-memory needs no allocation.
thread_local std::array<char, 1024> last_error{};

} // namespace

void gputune::set_api_error(std::string_view message) noexcept {
    last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
}

const char* gputune_error() {
    return last_error.data();
}

const char* gputune_version() {
    return GPUTUNE_VERSION;
}
