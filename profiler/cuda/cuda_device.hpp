#pragma once

#include "profiler/cuda/handles.hpp"
#include "profiler/device/device.hpp"

namespace gputune {

/// Throws SystemError with a suggested fix.
std::unique_ptr<Device> open_cuda_device(int ordinal);

/// What a module needs of its device.
class LaunchQueue {
public:
    virtual ~LaunchQueue() = default;
    virtual CUstream stream(int index) = 0;
    /// Calls `launch`, which queues one kernel on the stream, and times it.
    virtual void time(CUstream stream, const std::function<void()>& launch) = 0;
};

std::unique_ptr<Module> load_cuda_module(const Binary& binary, LaunchQueue& queue);

} // namespace gputune
