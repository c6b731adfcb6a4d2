#include "profiler/cuda/counters/range_session.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/profiler_calls.hpp"

#include <array>
#include <mutex>

namespace gputune {
namespace {

void require_support(CUdevice device) {
    const auto support = PROFILER_CALL(cuptiProfilerDeviceSupported, CUpti_Profiler_DeviceSupported_Params,
                                       .cuDevice = device, .api = CUPTI_PROFILER_RANGE_PROFILING);
    if (support.isSupported == CUPTI_PROFILER_CONFIGURATION_SUPPORTED) {
        return;
    }
    for (const auto& [level, result] :
         {std::pair(support.vGpu, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED),
          std::pair(support.confidentialCompute, CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED),
          std::pair(support.cmp, CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED),
          std::pair(support.sli, CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED),
          std::pair(support.wsl, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED),
          std::pair(support.architecture, invalid_chip_name)}) {
        if (level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED || level == CUPTI_PROFILER_CONFIGURATION_DISABLED) {
            check_profiler_call(result, "cuptiProfilerDeviceSupported");
        }
    }
}

MetricPlan plan_for(CUcontext context, CUdevice device) {
    load_profiler_libraries();
    PROFILER_CALL(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    require_support(device);
    const std::string chip = PROFILER_CALL(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                                           .deviceIndex = static_cast<std::size_t>(device))
                                 .pChipName;
    // Querying counter availability takes 0.1 s, and only a MIG instance lacks any of its chip's counters.
    std::array<char, 256> name{};
    driver().cuDeviceGetName(name.data(), name.size() - 1, device);
    if (std::string_view(name.data()).find("MIG") == std::string_view::npos) {
        return {chip, {}};
    }
    std::vector<std::uint8_t> availability(
        PROFILER_CALL(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params, .ctx = context)
            .counterAvailabilityImageSize);
    PROFILER_CALL(cuptiProfilerGetCounterAvailability, CUpti_Profiler_GetCounterAvailability_Params, .ctx = context,
                  .counterAvailabilityImageSize = availability.size(),
                  .pCounterAvailabilityImage = availability.data());
    return {chip, std::move(availability)};
}

const MetricPlan& cached_plan(CUcontext context, CUdevice device) {
    // Never destroyed: CUPTI may be unloaded before static destructors run.
    static auto& plans = *new std::map<CUdevice, MetricPlan>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const auto found = plans.find(device);
    return (found != plans.end() ? found : plans.emplace(device, plan_for(context, device)).first)->second;
}

} // namespace

RangeSession::RangeSession(ReplayBy replay) {
    CUcontext context = nullptr;
    CUdevice device = 0;
    if (driver().cuCtxGetCurrent(&context) != CUDA_SUCCESS || driver().cuCtxGetDevice(&device) != CUDA_SUCCESS) {
        throw SystemError("the launch has no CUDA context");
    }
    plan_ = &cached_plan(context, device);
    const auto disable = CUPTI_FUNCTION(cuptiRangeProfilerDisable);
    profiler_.reset(
        PROFILER_CALL(cuptiRangeProfilerEnable, CUpti_RangeProfiler_Enable_Params, .ctx = context).pRangeProfilerObject,
        [disable](CUpti_RangeProfiler_Object* profiler) {
            CUpti_RangeProfiler_Disable_Params parameters{.structSize = CUpti_RangeProfiler_Disable_Params_STRUCT_SIZE,
                                                          .pRangeProfilerObject = profiler};
            disable(&parameters);
        });
    std::vector<const char*> names = c_strings(plan_->names());
    data_.resize(PROFILER_CALL(cuptiRangeProfilerGetCounterDataSize, CUpti_RangeProfiler_GetCounterDataSize_Params,
                               .pRangeProfilerObject = profiler_.get(), .pMetricNames = names.data(),
                               .numMetrics = names.size(), .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1)
                     .counterDataSize);
    PROFILER_CALL(cuptiRangeProfilerCounterDataImageInitialize, CUpti_RangeProfiler_CounterDataImage_Initialize_Params,
                  .pRangeProfilerObject = profiler_.get(), .counterDataSize = data_.size(),
                  .pCounterData = data_.data());
    PROFILER_CALL(
        cuptiRangeProfilerSetConfig, CUpti_RangeProfiler_SetConfig_Params, .pRangeProfilerObject = profiler_.get(),
        .configSize = plan_->image().size(), .pConfig = plan_->image().data(), .counterDataImageSize = data_.size(),
        .pCounterDataImage = data_.data(), .range = CUPTI_AutoRange,
        .replayMode = replay == ReplayBy::caller ? CUPTI_UserReplay : CUPTI_KernelReplay, .maxRangesPerPass = 1,
        .numNestingLevels = 1, .minNestingLevel = 1, .passIndex = 0, .targetNestingLevel = 1);
}

RangeSession::~RangeSession() {
    try {
        if (started_) {
            stop();
        }
    } catch (const SystemError&) { // NOLINT(bugprone-empty-catch): report the earlier failure instead
    }
}

void RangeSession::start() {
    PROFILER_CALL(cuptiRangeProfilerStart, CUpti_RangeProfiler_Start_Params, .pRangeProfilerObject = profiler_.get());
    started_ = true;
}

bool RangeSession::stop() {
    started_ = false;
    return PROFILER_CALL(cuptiRangeProfilerStop, CUpti_RangeProfiler_Stop_Params,
                         .pRangeProfilerObject = profiler_.get())
               .isAllPassSubmitted != 0;
}

CounterReading RangeSession::result() {
    const auto decoded = PROFILER_CALL(cuptiRangeProfilerDecodeData, CUpti_RangeProfiler_DecodeData_Params,
                                       .pRangeProfilerObject = profiler_.get());
    const auto info = PROFILER_CALL(cuptiRangeProfilerGetCounterDataInfo, CUpti_RangeProfiler_GetCounterDataInfo_Params,
                                    .pCounterDataImage = data_.data(), .counterDataImageSize = data_.size());
    if (decoded.numOfRangeDropped != 0 || info.numTotalRanges != 1) {
        throw SystemError("CUPTI counted {} kernels where one was launched",
                          info.numTotalRanges + decoded.numOfRangeDropped);
    }
    return plan_->evaluate(data_);
}

CounterReading read_counters(const std::function<void()>& restore, const std::function<void()>& launch) {
    constexpr int most_passes = 100;
    bool in_callback = false;
    const auto call = [&](const std::function<void()>& callback) {
        in_callback = true;
        callback();
        in_callback = false;
        // A kernel's error is sticky in the context, so the caller will see it.
        if (driver().cuCtxSynchronize() != CUDA_SUCCESS) {
            throw SystemError("the kernel failed while they were being read");
        }
    };
    try {
        check_profiler_call(claim_cupti(), "cuptiSubscribe");
        RangeSession session(ReplayBy::caller);
        for (int pass = 0; pass < most_passes; ++pass) {
            call(restore);
            session.start();
            call(launch);
            if (session.stop()) {
                return session.result();
            }
        }
        return {.missing = fmt::format("CUPTI wanted more than {} passes", most_passes)};
    } catch (const SystemError& error) {
        if (in_callback) {
            throw;
        }
        return {.missing = error.what()};
    }
}

} // namespace gputune
