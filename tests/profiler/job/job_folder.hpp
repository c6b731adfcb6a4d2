#pragma once

#include "profiler/base/error.hpp"
#include "profiler/job/resolve/resolver.hpp"
#include "tests/support/sandbox.hpp"

#include "profiler/job/read/load_job.hpp"
#include <doctest/doctest.h>

namespace gputune {

/// What most jobs under test start with: a launch of `scale` in k.cu.
inline const std::string one_launch = "source: k.cu\nkernel: scale\nblock: [64]\ngrid: [1]\n";

/// A folder with k.cu in it, where jobs are written and resolved.
class JobFolder : public Sandbox {
public:
    JobFolder() { write("k.cu", "__global__ void scale() {}\n"); }

    [[nodiscard]] std::vector<BoundJob> cases(const std::string& text,
                                              const std::vector<std::string>& sets = {}) const {
        return bind_job(load_job(write("job.yaml", text), sets), device);
    }
    [[nodiscard]] Resolver resolver(const std::string& text, const std::vector<std::string>& sets = {}) const {
        return Resolver(cases(text, sets).front());
    }
    /// With the first value of each parameter.
    [[nodiscard]] Variant variant(const std::string& text) const {
        const Resolver made = resolver(text);
        return made.resolve(first_config(made.job()));
    }
    [[nodiscard]] Hash fingerprint(const std::string& text) const {
        const Resolver made = resolver(text);
        return made.fingerprint(made.job().default_config);
    }
    /// The message of the InputError that the job meets on its way to a variant.
    [[nodiscard]] std::string error(const std::string& text) const {
        try {
            return fmt::format("no error, and {} launches", variant(text).launches.size());
        } catch (const InputError& error) {
            return error.what();
        }
    }

    static Config first_config(const BoundJob& job) {
        Config config;
        config.reserve(job.parameters.size());
        for (const Parameter& parameter : job.parameters) {
            config.push_back({parameter.name, parameter.values.front()});
        }
        return config;
    }

    DeviceInfo device;
};

/// A job of one launch with these arguments, one a line.
inline std::string with_arguments(std::initializer_list<std::string> arguments) {
    std::string text = one_launch + "arguments:\n";
    for (const std::string& argument : arguments) {
        text += "  - " + argument + "\n";
    }
    return text;
}

inline std::vector<double> numbers_in(const Blob& blob, Scalar type) {
    std::vector<double> numbers;
    numbers.reserve(blob.size() / size_of(type));
    for (std::size_t index = 0; index < blob.size() / size_of(type); ++index) {
        numbers.push_back(load_scalar<double>(blob.bytes().data(), type, index));
    }
    return numbers;
}

inline std::vector<double> initial_of(const Buffer& buffer) {
    return numbers_in(buffer.initial, buffer.type);
}

template <class T>
std::string bytes_of(std::initializer_list<T> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(T)};
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
    REQUIRE_MESSAGE(text.find(from) != std::string::npos, from);
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

inline Config config_of(std::initializer_list<std::pair<const char*, std::int64_t>> settings) {
    Config config;
    for (const auto& [name, value] : settings) {
        config.push_back({name, value});
    }
    return config;
}

using NumberList = std::vector<double>;

} // namespace gputune
