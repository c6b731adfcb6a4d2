#pragma once

// The C API boundary, which no exception may cross.

#include <exception>
#include <string_view>

namespace gputune {

/// Sets what gputune_error returns on this thread.
void set_api_error(std::string_view message) noexcept;

inline std::string_view or_empty(const char* text) {
    return text != nullptr ? text : "";
}

/// The result of `call`, or `failure` with the error set if it throws.
template <class Result, class Call>
Result guarded(Result failure, Call call) noexcept {
    try {
        set_api_error("");
        return call();
    } catch (const std::exception& error) {
        set_api_error(error.what());
        return failure;
    }
}

} // namespace gputune
