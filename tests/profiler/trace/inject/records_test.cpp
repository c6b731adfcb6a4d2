// Buffers laid out by hand, and walked by the real CUPTI.

#include "profiler/trace/inject/records.hpp"
#include "profiler/trace/summary.hpp"

#include <cupti.h>
#include <doctest/doctest.h>

#include <cstring>

using namespace gputune;

namespace {

#if CUPTI_API_VERSION >= 130000
using NativeKernel = CUpti_ActivityKernel10;
#else
using NativeKernel = CUpti_ActivityKernel9;
#endif

NativeKernel kernel_record(std::uint64_t start, std::uint64_t end, std::uint32_t correlation) {
    return {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
            .registersPerThread = 40,
            .start = start,
            .end = end,
            .streamId = 7,
            .gridX = 2147483647,
            .gridY = 65535,
            .gridZ = 3,
            .blockX = 16,
            .blockY = 8,
            .blockZ = 2,
            .staticSharedMemory = 1024,
            .dynamicSharedMemory = 70000,
            .localMemoryPerThread = 96,
            .correlationId = correlation,
            .name = "_Z5saxpyifPKfPf"};
}

template <class... Records>
std::vector<std::uint8_t> buffer_of(const Records&... records) {
    std::vector<std::uint8_t> buffer((sizeof records + ...));
    std::size_t at = 0;
    ((std::memcpy(&buffer.at(at), &records, sizeof records), at += sizeof records), ...);
    return buffer;
}

} // namespace

TEST_CASE("every kind of record that we enable is read") {
    const TemporaryDirectory folder;
    trace::Writer writer(folder.path(), "test");
    trace::RecordConverter converter(writer);
    converter.ignore(99);
    std::vector<std::uint8_t> buffer = buffer_of(
        kernel_record(5000, 8000, 1), kernel_record(1000, 2000, 2), kernel_record(0, 0, 3), kernel_record(10, 20, 99),
        CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                              .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                              .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                              .bytes = 5'000'000'000,
                              .start = 9000,
                              .end = 9900},
        CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .bytes = 64, .start = 9000, .end = 9500},
        CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 32, .start = 9000, .end = 9100},
        CUpti_ActivityDevice5{.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                              .globalMemoryBandwidth = 3'352'320'000,
                              .coreClockRate = 1'980'000,
                              .numMultiprocessors = 132,
                              .computeCapabilityMajor = 9,
                              .name = "H100",
                              .isCudaVisible = 1});
    converter.convert(buffer);
    CHECK(converter.kernels_seen() == 3);
    CHECK(converter.unfinished() == 1);

    const trace::Summary summary = trace::summarise(folder.path());
    REQUIRE(summary.kernels.size() == 1);
    const StepFacts& facts = summary.kernels[0].facts;
    CHECK(facts.kernel == "saxpy(int, float, float const*, float*)");
    CHECK(summary.kernels[0].calls == 2);
    CHECK(summary.kernels[0].total_ms == doctest::Approx(0.004));
    CHECK(facts.grid == Extent{2147483647, 65535, 3});
    CHECK(facts.block == Extent{16, 8, 2});
    CHECK(facts.resources.registers == 40);
    CHECK(facts.resources.static_shared == 1024);
    CHECK(facts.resources.local_bytes == 96);
    CHECK(facts.dynamic_shared == 70000);

    REQUIRE(summary.copies.size() == 3);
    CHECK(summary.copies[0].activity == trace::Activity::to_device);
    CHECK(summary.copies[0].pageable);
    CHECK(summary.copies[0].bytes == 5'000'000'000);
    CHECK(summary.copies[1].activity == trace::Activity::between_devices);
    CHECK(summary.copies[2].activity == trace::Activity::fill);

    const DeviceInfo& device = summary.devices.at(0).info;
    CHECK(device.name == "H100");
    CHECK(device.architecture == "sm_90");
    CHECK(device.rated_bytes_per_second == 3352.32e9);
    CHECK(device.clock_hz == 1.98e9);
}
