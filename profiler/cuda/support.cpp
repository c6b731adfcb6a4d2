#include "profiler/cuda/support.hpp"

#include <embedded/support_kernels.hpp>

#include <algorithm>

namespace gputune {
namespace {

constexpr std::size_t support_block_threads = 256;
constexpr std::size_t support_blocks_per_sm = 8;
/// Cache replacement is not strictly LRU, so reading one cache's worth would leave some lines behind.
constexpr std::size_t caches_to_read = 3;

} // namespace

SupportKernels::SupportKernels(const DeviceInfo& device, CUstream stream)
    : stream_(stream), most_blocks_(device.sms * support_blocks_per_sm),
      flush_bytes_(caches_to_read * std::max<std::size_t>(device.cache_bytes, 1U << 20U)),
      module_(load_module(embedded::support_kernels.data())),
      compare_(function_of(module_.get(), "gputune_support_compare")),
      flush_(function_of(module_.get(), "gputune_support_flush")),
      zeros_(allocate_on_gpu(flush_bytes_, "the cache flush")) {
    GPUTUNE_CU(cuMemsetD8Async, device_pointer(zeros_.get()), 0, flush_bytes_, stream_);
}

void SupportKernels::launch(CUfunction kernel, std::size_t blocks, std::array<const void*, 2> arguments) const {
    GPUTUNE_CU_KERNEL(cuLaunchKernel, kernel, blocks, 1, 1, support_block_threads, 1, 1, 0, stream_,
                      const_cast<void**>(arguments.data()), nullptr);
}

void SupportKernels::flush_cache() {
    const std::byte* zeros = zeros_.get();
    const std::size_t words = flush_bytes_ / 16;
    launch(flush_, most_blocks_, {&zeros, &words});
}

std::vector<Difference> SupportKernels::compare(std::span<const Comparison> comparisons) {
    constexpr std::size_t elements_per_block = 16 * support_block_threads;
    std::vector<std::size_t> starts = {0};
    for (const Comparison& comparison : comparisons) {
        starts.push_back(starts.back() +
                         std::min(most_blocks_, (comparison.count + elements_per_block - 1) / elements_per_block));
    }
    std::vector<Difference> parts(starts.back());
    if (parts.size() > results_capacity_) {
        results_ = allocate_on_gpu(parts.size() * sizeof(Difference), "a comparison");
        results_capacity_ = parts.size();
    }
    for (std::size_t index = 0; index < comparisons.size(); ++index) {
        const std::byte* results = results_.get() + starts[index] * sizeof(Difference);
        if (const std::size_t blocks = starts[index + 1] - starts[index]; blocks > 0) {
            launch(compare_, blocks, {&comparisons[index], &results});
        }
    }
    if (!parts.empty()) {
        GPUTUNE_CU_KERNEL(cuMemcpyAsync, device_pointer(parts.data()), device_pointer(results_.get()),
                          parts.size() * sizeof(Difference), stream_);
    }
    GPUTUNE_CU_KERNEL(cuStreamSynchronize, stream_);

    std::vector<Difference> differences(comparisons.size());
    for (std::size_t index = 0; index < comparisons.size(); ++index) {
        for (std::size_t part = starts[index]; part < starts[index + 1]; ++part) {
            merge_into(differences[index], parts[part]);
        }
    }
    return differences;
}

} // namespace gputune
