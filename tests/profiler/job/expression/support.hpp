#pragma once

#include "profiler/base/error.hpp"
#include "profiler/job/expression/expression.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

namespace gputune {

inline Expression parsed(const std::string& text) {
    return {text, "job.yaml:7"};
}

/// The message of the InputError that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "nothing was refused";
}

template <class T>
std::vector<T> filled(const std::string& text, const Scope& scope, Scalar type, std::size_t count) {
    std::vector<T> elements(count);
    parsed(text).fill(scope, type, std::as_writable_bytes(std::span(elements)));
    return elements;
}

template <class T>
ArrayView view_of(const std::vector<T>& elements, Scalar type) {
    return {type, std::as_bytes(std::span(elements)).data(), elements.size()};
}

} // namespace gputune
