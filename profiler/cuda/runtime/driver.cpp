#include "profiler/cuda/runtime/driver.hpp"

#include "profiler/base/error.hpp"

#include <dlfcn.h>

namespace gputune {

const Driver& driver() {
    static const Driver table = [] {
        void* handle = ::dlopen("libcuda.so.1", RTLD_LAZY);
        if (handle == nullptr) {
            throw SystemError("cannot load NVIDIA's driver ({}): install it, or in a container pass --gpus all",
                              ::dlerror());
        }
        return Driver{Library(handle)};
    }();
    return table;
}

std::string describe_result(CUresult result) {
    const char* name = nullptr;
    const char* text = nullptr;
    if (driver().cuGetErrorName(result, &name) != CUDA_SUCCESS ||
        driver().cuGetErrorString(result, &text) != CUDA_SUCCESS) {
        return fmt::format("CUDA error {}", static_cast<int>(result));
    }
    return fmt::format("{} ({})", text, name);
}

void check_driver(CUresult result, std::string_view call) {
    if (result != CUDA_SUCCESS) {
        throw SystemError("{} failed: {}", call, describe_result(result));
    }
}

} // namespace gputune
