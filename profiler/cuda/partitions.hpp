#pragma once

#include "profiler/cuda/handles.hpp"
#include "profiler/device/device.hpp"

#include <map>

namespace gputune {

/// Streams that run on part of the SMs, through green contexts. They share the primary context's memory and modules.
class Partitions {
public:
    /// The stream must be destroyed before this object. Throws KernelFailure (limits) if it cannot be created.
    Owned<CUstream> make_stream(Partition partition);

private:
    struct Destroy {
        void operator()(CUgreenCtx context) const;
    };
    using GreenContext = std::unique_ptr<CUgreenCtx_st, Destroy>;

    static std::array<GreenContext, 2> cut(int sms);

    std::map<int, std::array<GreenContext, 2>> cuts_;
};

} // namespace gputune
