#pragma once

// RAII owners of driver handles. Release errors are ignored: they are unavoidable once a kernel corrupts the context.

#include "profiler/cuda/runtime/driver.hpp"

#include <memory>

namespace gputune {

struct ReleaseHandle {
    void operator()(CUmodule module) const { driver().cuModuleUnload(module); }
    void operator()(CUstream stream) const { driver().cuStreamDestroy(stream); }
    void operator()(CUevent event) const { driver().cuEventDestroy(event); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, ReleaseHandle>;

inline CUdeviceptr device_pointer(const void* address) {
    return reinterpret_cast<CUdeviceptr>(address);
}

/// Like check_driver, but an error that the user's kernel can cause is a KernelFailure.
void check_kernel(CUresult result, std::string_view call);

Owned<CUmodule> load_module(const void* image);
Owned<CUevent> make_event(CUevent_flags flags);
CUfunction function_of(CUmodule module, const std::string& name);
/// Throws KernelFailure (limits) when out of memory.
std::shared_ptr<std::byte> allocate_on_gpu(std::size_t bytes, const std::string& name);

} // namespace gputune

#define GPUTUNE_CU_KERNEL(function, ...) ::gputune::check_kernel(::gputune::driver().function(__VA_ARGS__), #function)
