#include "profiler/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace gputune {

ExitCode exit_code_of(const std::exception& error) {
    const auto* ours = dynamic_cast<const Error*>(&error);
    return ours != nullptr ? ours->code() : ExitCode::system;
}

void throw_errno(const std::string& action) {
    throw SystemError("{}: {}", action, std::generic_category().message(errno));
}

} // namespace gputune
