#include "profiler/cuda/counters/metric_plan.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/profiler_calls.hpp"
#include "profiler/device/metrics.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gputune {
namespace {

std::set<std::string_view> base_metrics(CUpti_Profiler_Host_Object* host) {
    std::set<std::string_view> names;
    for (const auto type : {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
        const auto listed = PROFILER_CALL(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params,
                                          .pHostObject = host, .metricType = type);
        names.insert(listed.ppMetricNames, listed.ppMetricNames + listed.numMetrics);
    }
    return names;
}

/// Most of these counters also have sub-counters, which would count the same operations twice.
bool is_tensor_total(std::string_view name) {
    return name.starts_with(metric::tensor_operations_prefix) &&
           std::ranges::none_of(std::array{"sparsity", "realtime", "_op_", "int1", "int4"},
                                [&](const char* part) { return name.find(part) != std::string_view::npos; });
}

/// One unknown metric name would invalidate the host object, so only the chip's available metrics are requested.
std::vector<std::string> wanted_metrics(const std::set<std::string_view>& available) {
    std::vector<std::string> names(metric::fixed.begin(), metric::fixed.end());
    std::ranges::transform(metric::arithmetic, std::back_inserter(names), metric::executed);
    std::ranges::transform(metric::instruction_classes, std::back_inserter(names), metric::executed);
    std::erase_if(names, [&](std::string_view name) { return !available.contains(name.substr(0, name.find('.'))); });
    for (const std::string_view name : available) {
        if (is_tensor_total(name)) {
            names.push_back(std::string(name) + ".sum");
        }
    }
    return names;
}

} // namespace

MetricPlan::MetricPlan(const std::string& chip, std::vector<std::uint8_t> availability)
    : availability_(std::move(availability)) {
    load_profiler_libraries();
    const auto deinitialize = CUPTI_FUNCTION(cuptiProfilerHostDeinitialize);
    host_.reset(PROFILER_CALL(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                              .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip.c_str(),
                              .pCounterAvailabilityImage = availability_.empty() ? nullptr : availability_.data())
                    .pHostObject,
                [deinitialize](CUpti_Profiler_Host_Object* host) {
                    CUpti_Profiler_Host_Deinitialize_Params parameters{
                        .structSize = CUpti_Profiler_Host_Deinitialize_Params_STRUCT_SIZE, .pHostObject = host};
                    deinitialize(&parameters);
                });
    names_ = wanted_metrics(base_metrics(host_.get()));
    // All in one call: metrics from separate calls never share a pass.
    std::vector<const char*> pointers = c_strings(names_);
    PROFILER_CALL(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                  .pHostObject = host_.get(), .ppMetricNames = pointers.data(), .numMetrics = pointers.size());
    image_.resize(PROFILER_CALL(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params,
                                .pHostObject = host_.get())
                      .configImageSize);
    PROFILER_CALL(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                  .pHostObject = host_.get(), .configImageSize = image_.size(), .pConfigImage = image_.data());
}

CounterReading MetricPlan::evaluate(std::span<const std::uint8_t> data) const {
    std::vector<const char*> pointers = c_strings(names_);
    std::vector<double> values(pointers.size());
    PROFILER_CALL(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                  .pHostObject = host_.get(), .pCounterDataImage = data.data(), .counterDataImageSize = data.size(),
                  .rangeIndex = 0, .ppMetricNames = pointers.data(), .numMetrics = pointers.size(),
                  .pMetricValues = values.data());
    CounterReading reading;
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (std::isfinite(values[index])) {
            reading.values.emplace(names_[index], values[index]);
        }
    }
    if (!reading.values.contains(metric::compute) || !reading.values.contains(metric::memory)) {
        throw SystemError("the GPU returned no values for them, as it does when it is shared. Use a GPU of your own");
    }
    return reading;
}

} // namespace gputune
