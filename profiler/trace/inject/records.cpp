#include "profiler/trace/inject/records.hpp"

#include "profiler/cuda/counters/nvidia_calls.hpp"

#include <cupti_activity.h>

#include <bit>

namespace gputune::trace {
namespace {

using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;

Operation operation_of(const KernelRecord& kernel) {
    const auto word = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
    return {.device = kernel.deviceId,
            .block = {word(kernel.blockX), word(kernel.blockY), word(kernel.blockZ)},
            .registers = kernel.registersPerThread,
            .static_shared = word(kernel.staticSharedMemory),
            .dynamic_shared = word(kernel.dynamicSharedMemory),
            .local_bytes = kernel.localMemoryPerThread};
}

Operation operation_of(const CopyRecord& copy) {
    Operation operation{.activity = Activity::on_device,
                        .pageable = copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                                    copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                        .device = copy.deviceId};
    switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: operation.activity = Activity::to_device; break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: operation.activity = Activity::to_host; break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: operation.activity = Activity::on_host; break;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: operation.activity = Activity::between_devices; break;
    default: break;
    }
    return operation;
}

Device device_of(const CUpti_ActivityDevice5& device) {
    return {.uuid =
                std::bit_cast<std::array<char, 16>>(CUuuid(device.isMigEnabled != 0 ? device.migUuid : device.uuid)),
            .bytes_per_second = device.globalMemoryBandwidth * 1000,
            .number = device.id,
            .major = device.computeCapabilityMajor,
            .minor = device.computeCapabilityMinor,
            .sms = device.numMultiprocessors,
            .warps_per_sm = device.maxWarpsPerMultiprocessor,
            .registers_per_sm = device.maxRegistersPerMultiprocessor,
            .shared_per_sm = device.maxSharedMemoryPerMultiprocessor,
            .cache_bytes = device.l2CacheSize,
            .clock_khz = device.coreClockRate};
}

template <class Record>
const Record& record_as(const CUpti_Activity* record) {
    return *reinterpret_cast<const Record*>(record);
}

} // namespace

void RecordConverter::ignore(std::uint32_t correlation) {
    const std::lock_guard lock(mutex_);
    ignored_.insert(correlation);
}

void RecordConverter::convert(std::span<std::uint8_t> buffer) {
    const std::lock_guard lock(mutex_);
    std::vector<Event> events;
    const auto add = [&](const auto& record, std::uint64_t amount, const Operation& operation,
                         const char* name = nullptr) {
        const std::uint32_t number = writer_.operation(operation, name != nullptr ? name : "");
        if (record.start == 0 || record.end < record.start) {
            ++unfinished_;
        } else {
            events.push_back({record.start, record.end, amount, number, record.streamId});
        }
    };
    const auto next_record = CUPTI_FUNCTION(cuptiActivityGetNextRecord);
    CUpti_Activity* record = nullptr;
    while (!buffer.empty() && next_record(buffer.data(), buffer.size(), &record) == CUPTI_SUCCESS) {
        switch (record->kind) {
        case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
            if (const auto& kernel = record_as<KernelRecord>(record); !ignored_.contains(+kernel.correlationId)) {
                kernels_seen_ += kernel.graphId == 0 ? 1 : 0;
                add(kernel, pack_grid(kernel.gridX, kernel.gridY, kernel.gridZ), operation_of(kernel), kernel.name);
            }
            break;
        case CUPTI_ACTIVITY_KIND_MEMCPY:
            if (const auto& copy = record_as<CopyRecord>(record); !ignored_.contains(+copy.correlationId)) {
                add(copy, copy.bytes, operation_of(copy));
            }
            break;
        case CUPTI_ACTIVITY_KIND_MEMCPY2: {
            const auto& copy = record_as<CUpti_ActivityMemcpyPtoP4>(record);
            add(copy, copy.bytes, {.activity = Activity::between_devices, .device = copy.deviceId});
            break;
        }
        case CUPTI_ACTIVITY_KIND_MEMSET:
            if (const auto& fill = record_as<CUpti_ActivityMemset4>(record); !ignored_.contains(+fill.correlationId)) {
                add(fill, fill.bytes, {.activity = Activity::fill, .device = fill.deviceId});
            }
            break;
        case CUPTI_ACTIVITY_KIND_DEVICE:
            if (const auto& device = record_as<CUpti_ActivityDevice5>(record); device.isCudaVisible != 0) {
                writer_.add(device_of(device), device.name != nullptr ? device.name : "GPU");
            }
            break;
        default: break;
        }
    }
    writer_.add(std::move(events));
}

} // namespace gputune::trace
