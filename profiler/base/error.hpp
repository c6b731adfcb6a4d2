#pragma once

#include <fmt/core.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>

namespace gputune {

enum class ExitCode { done = 0, no = 1, bad_input = 2, system = 3, undecided = 4, interrupted = 130 };

/// Ends a command. `main` prints the message and exits with the code, so the message should give the place and a fix.
class Error : public std::runtime_error {
public:
    Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
    [[nodiscard]] ExitCode code() const { return code_; }

private:
    ExitCode code_;
};

template <ExitCode Code>
class ErrorWithCode : public Error {
public:
    template <class... Args>
    explicit ErrorWithCode(fmt::format_string<Args...> format, Args&&... args)
        : Error(Code, fmt::format(format, std::forward<Args>(args)...)) {}
};

/// The command ran correctly, and its result is negative.
using NegativeAnswer = ErrorWithCode<ExitCode::no>;
/// The command line or a file that the user wrote is at fault.
using InputError = ErrorWithCode<ExitCode::bad_input>;
/// The device, toolchain or store is at fault.
using SystemError = ErrorWithCode<ExitCode::system>;
using Interrupted = ErrorWithCode<ExitCode::interrupted>;

/// Receives a message for the user that is not part of a result.
using Notify = std::function<void(const std::string&)>;

/// Any exception other than Error counts as a system error.
ExitCode exit_code_of(const std::exception& error);

/// Throws a SystemError with the description of `errno`.
[[noreturn]] void throw_errno(const std::string& action);

} // namespace gputune
