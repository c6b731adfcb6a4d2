#pragma once

// Where C calls C++: no exception may cross it.

#include <exception>
#include <string_view>

namespace gputune {

/// What gputune_error gives this thread from now on.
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
