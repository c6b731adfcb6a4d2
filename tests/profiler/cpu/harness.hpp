#pragma once

// Compiles and runs kernels on the CPU device within the test's own process.

#include "profiler/device/device.hpp"

#include <cstring>

namespace gputune {

Device& cpu_device();

template <class T>
class DeviceArray {
public:
    explicit DeviceArray(const std::vector<T>& values)
        : memory_(cpu_device().allocate(values.size() * sizeof(T), "array")) {
        std::memcpy(memory_.data.get(), values.data(), memory_.size);
    }
    explicit DeviceArray(std::size_t count) : DeviceArray(std::vector<T>(count)) {}

    [[nodiscard]] T* data() const { return reinterpret_cast<T*>(memory_.data.get()); }
    [[nodiscard]] std::vector<T> values() const { return {data(), data() + memory_.size / sizeof(T)}; }
    T& operator[](std::size_t index) const { return data()[index]; }

private:
    Memory memory_;
};

template <class T>
std::string argument_bytes(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
std::string argument_bytes(const DeviceArray<T>& array) {
    return argument_bytes(array.data());
}

/// For a kernel named `k`.
CompileRequest request_for(const std::string& source, const Extent& block = {32, 1, 1});
CompileResult compile_for_cpu(const CompileRequest& request, const std::string& architecture = "");
/// Why the source does not compile; empty if it does.
std::string refusal_of(const std::string& source);

/// A kernel that must compile.
class TestKernel {
public:
    explicit TestKernel(const CompileRequest& request, const std::string& architecture = "");
    TestKernel(const std::string& source, const Extent& block) : TestKernel(request_for(source, block)) {}

    template <class... Arguments>
    [[nodiscard]] KernelCall call(const Extent& grid, const Arguments&... arguments) const {
        return {.grid = grid, .block = block_, .arguments = {argument_bytes(arguments)...}};
    }

    template <class... Arguments>
    void run(std::int64_t blocks, const Arguments&... arguments) const {
        run(call({blocks, 1, 1}, arguments...));
    }
    void run(const KernelCall& launch) const;

    Binary binary;
    std::unique_ptr<Module> module;

private:
    Extent block_;
};

} // namespace gputune
