#include "profiler/base/error.hpp"
#include "profiler/cuda/counters/metric_plan.hpp"
#include "profiler/cuda/counters/profiler_calls.hpp"
#include "profiler/device/metrics.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include <algorithm>

using namespace gputune;

TEST_CASE("CUPTI knows every metric on seven chips, and needs few passes for them") {
    for (const char* name : {"GH100", "GA100", "GA102", "AD102", "TU104", "GB100", "GB202"}) {
        const std::string chip = name;
        CAPTURE(chip);
        const MetricPlan plan(chip, {});
        std::vector<std::string> wanted(metric::fixed.begin(), metric::fixed.end());
        std::ranges::transform(metric::instruction_classes, std::back_inserter(wanted), metric::executed);
        for (const std::string_view operation : metric::arithmetic) {
            if (!operation.ends_with('2') || chip == "GB100") {
                wanted.push_back(metric::executed(operation));
            }
        }
        for (const std::string& metric : wanted) {
            CHECK_MESSAGE(std::ranges::count(plan.names(), metric) == 1, metric);
        }
        CHECK(std::ranges::any_of(plan.names(), [](const std::string& metric) {
            return metric.starts_with(std::string(metric::tensor_operations_prefix) + "fp16");
        }));
        std::vector<std::uint8_t> image = plan.image();
        const std::size_t passes =
            PROFILER_CALL(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                          .configImageSize = image.size(), .pConfigImage = image.data())
                .numOfPasses;
        MESSAGE(chip, ": ", plan.names().size(), " metrics in ", passes, " passes");
        CHECK(passes <= 20);
    }
}

TEST_CASE("a chip without DRAM counters of its own still has a plan" * doctest::skip(CUDA_VERSION < 13000)) {
    const MetricPlan plan("GB20B", {});
    CHECK(std::ranges::count(plan.names(), metric::dram_bytes) == 0);
    CHECK(std::ranges::count(plan.names(), metric::compute) == 1);
}

TEST_CASE("a refusal says how to get the counters") {
    CHECK_THROWS_WITH_AS(MetricPlan("GX999", {}), "this CUPTI does not know the GPU. Install a newer CUDA toolkit",
                         SystemError);
    CHECK_CONTAINS(counter_refusal(CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, "f"), "NVreg_RestrictProfilingToAdminUsers=0");
    CHECK_CONTAINS(counter_refusal(CUPTI_ERROR_UNKNOWN, "f"), "f failed with CUPTI_ERROR_UNKNOWN");
}
