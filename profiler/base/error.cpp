#include "profiler/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace gputune {

void throw_errno(const std::string& action) {
    throw SystemError("{}: {}", action, std::generic_category().message(errno));
}

} // namespace gputune
