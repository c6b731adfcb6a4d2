#include "profiler/cuda/partitions.hpp"

#include "profiler/base/error.hpp"

namespace gputune {
namespace {

/// Kept out of the main driver table, since older drivers lack these functions.
struct GreenCalls {
    Library library;
    GPUTUNE_IMPORT(cuDeviceGetDevResource);
    GPUTUNE_IMPORT(cuDevSmResourceSplitByCount);
    GPUTUNE_IMPORT(cuDevResourceGenerateDesc);
    GPUTUNE_IMPORT(cuGreenCtxCreate);
    GPUTUNE_IMPORT(cuGreenCtxDestroy);
    GPUTUNE_IMPORT(cuGreenCtxStreamCreate);
};

const GreenCalls& green() {
    static const GreenCalls calls{driver().library};
    return calls;
}

} // namespace

void Partitions::Destroy::operator()(CUgreenCtx context) const {
    green().cuGreenCtxDestroy(context);
}

std::array<Partitions::GreenContext, 2> Partitions::cut(int sms) {
    CUdevice device = 0;
    GPUTUNE_CU(cuCtxGetDevice, &device);
    CUdevResource whole{};
    check_driver(green().cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM), "cuDeviceGetDevResource");
    std::array<CUdevResource, 2> parts{};
    unsigned groups = 1;
    check_driver(green().cuDevSmResourceSplitByCount(parts.data(), &groups, &whole, &parts[1], 0, sms),
                 "cuDevSmResourceSplitByCount");
    std::array<GreenContext, 2> contexts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        CUdevResourceDesc description = nullptr;
        check_driver(green().cuDevResourceGenerateDesc(&description, &parts[part], 1), "cuDevResourceGenerateDesc");
        CUgreenCtx created = nullptr;
        check_driver(green().cuGreenCtxCreate(&created, description, device, CU_GREEN_CTX_DEFAULT_STREAM),
                     "cuGreenCtxCreate");
        contexts[part].reset(created);
    }
    return contexts;
}

Owned<CUstream> Partitions::make_stream(Partition partition) {
    try {
        if (!cuts_.contains(partition.sms)) {
            cuts_.emplace(partition.sms, cut(partition.sms));
        }
        CUstream created = nullptr;
        check_driver(green().cuGreenCtxStreamCreate(&created, cuts_[partition.sms][partition.rest ? 1 : 0].get(),
                                                    CU_STREAM_NON_BLOCKING, 0),
                     "cuGreenCtxStreamCreate");
        Owned<CUstream> stream(created);
        // Plans record the primary context's events on this stream, which not every driver allows.
        GPUTUNE_CU(cuEventRecord, make_event(CU_EVENT_DISABLE_TIMING).get(), created);
        return stream;
    } catch (const SystemError& error) {
        throw KernelFailure(Status::limits, fmt::format("the SMs cannot be partitioned: {}", error.what()));
    }
}

} // namespace gputune
