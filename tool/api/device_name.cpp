#include "tool/api/device_name.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"

#include <dlfcn.h>

#include <array>
#include <charconv>

namespace gputune {
namespace {

/// Null without a driver. It is never closed, because the driver's threads outlive any call.
void* cuda_driver() {
    static void* const library = ::dlopen("libcuda.so.1", RTLD_LAZY);
    return library;
}

/// CUresult and CUdevice are both int, so the library needs no CUDA header.
template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(cuda_driver(), name));
    if (const int status = function != nullptr ? function(arguments...) : -1; status != 0) {
        throw SystemError("cannot name the GPU: {} failed with error {}", name, status);
    }
}

AskedDevice asked_gpu(int ordinal) {
    if (cuda_driver() == nullptr) {
        throw SystemError("there is no cuda:{}, because this machine has no NVIDIA driver", ordinal);
    }
    int device = 0;
    std::array<char, 256> name{};
    call_driver("cuInit", 0U);
    call_driver("cuDeviceGet", &device, ordinal);
    call_driver("cuDeviceGetName", name.data(), static_cast<int>(name.size()), device);
    // These are the numbers of cuda.h's CUdevice_attribute.
    enum Attribute : std::uint8_t {
        multiprocessors = 16,
        major = 75,
        minor = 76,
        shared_per_sm = 81,
        shared_opt_in = 97
    };
    const auto attribute = [&](int which) {
        int value = 0;
        call_driver("cuDeviceGetAttribute", &value, which, device);
        return value;
    };
    return {name.data(), DeviceKind::cuda,
            DeviceInfo{.kind = DeviceKind::cuda,
                       .name = name.data(),
                       .architecture = fmt::format("sm_{}{}", attribute(major), attribute(minor)),
                       .sms = attribute(multiprocessors),
                       .max_shared = attribute(shared_opt_in),
                       .shared_per_sm = attribute(shared_per_sm)}};
}

} // namespace

AskedDevice asked_device(std::string_view device) {
    if (device.empty()) {
        device = cuda_driver() != nullptr ? "cuda:0" : "cpu";
    }
    if (device == "cpu" || device.starts_with("cpu:")) {
        return {cpu_device_name(std::string(device)), DeviceKind::cpu};
    }
    if (device == "cuda" || device.starts_with("cuda:")) {
        const std::string_view digits = device == "cuda" ? "0" : device.substr(device.find(':') + 1);
        int ordinal = -1;
        if (std::from_chars(digits.begin(), digits.end(), ordinal).ptr != digits.end() || ordinal < 0) {
            throw InputError("'{}' is not a device; the first GPU is cuda:0", device);
        }
        return asked_gpu(ordinal);
    }
    return {std::string(device)};
}

} // namespace gputune
