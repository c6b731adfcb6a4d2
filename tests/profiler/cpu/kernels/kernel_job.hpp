#pragma once

// Runs a kernel from tests/data/cpu/ through the built program, against results that the test has worked out itself.

#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>

namespace gputune {

/// The same on every run. Whole numbers include `high`.
template <class T>
std::vector<T> random_values(std::size_t count, double low, double high, unsigned seed = 1) {
    std::mt19937 generator(seed);
    std::vector<T> values(count);
    for (T& value : values) {
        const double share = generator() / 4294967296.0;
        value = static_cast<T>(std::is_integral_v<T> ? low + std::floor(share * (high - low + 1))
                                                     : low + share * (high - low));
    }
    return values;
}

class KernelJob {
public:
    /// The kernel's file is named after it. `launch` holds the job's `grid`, `block` and any other keys.
    KernelJob(const std::string& kernel, const std::string& launch);

    /// An argument, as the job spells it between braces.
    KernelJob& argument(const std::string& keys);
    KernelJob& number(int value) { return argument("type: int32, value: " + std::to_string(value)); }
    /// Scratch memory, whose final contents do not matter.
    KernelJob& zeros(const std::string& type, std::size_t count);

    template <class T>
    KernelJob& input(const std::vector<T>& values) {
        return argument(type_key<T>() + ", fill: " + file(values));
    }
    template <class T>
    KernelJob& output(const std::vector<T>& expected) {
        return argument(type_key<T>() + ", size: " + std::to_string(expected.size()) + ", expect: " + file(expected));
    }
    template <class T>
    KernelJob& updated(const std::vector<T>& before, const std::vector<T>& expected) {
        return argument(type_key<T>() + ", fill: " + file(before) + ", expect: " + file(expected));
    }
    template <class T>
    KernelJob& accumulated(const std::vector<T>& expected) {
        return updated(std::vector<T>(expected.size()), expected);
    }
    /// Adds a line of top-level keys.
    KernelJob& with(const std::string& keys);

    /// Writes the values as a NumPy file, and returns how a job names it.
    template <class T>
    std::string file(const std::vector<T>& values) {
        const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
        return write_array(kind, sizeof(T), {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
    }

    /// Fails the test unless the kernel verifies. On the CPU it must do so with AVX2 alone too.
    void check();

private:
    template <class T>
    static std::string type_key() {
        if (std::is_floating_point_v<T>) {
            return sizeof(T) == 4 ? "type: float" : "type: double";
        }
        return (std::is_signed_v<T> ? "type: int" : "type: uint") + std::to_string(8 * sizeof(T));
    }
    std::string write_array(char kind, std::size_t size, std::string_view bytes);

    Sandbox sandbox_;
    std::string keys_;
    std::string arguments_;
    int names_ = 0;
};

} // namespace gputune
