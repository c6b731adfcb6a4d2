// gputune's own kernels. The timer knows them by the prefix of their names.

#include "profiler/device/comparison.hpp"

using namespace gputune;

namespace {

__device__ std::size_t first_index() {
    return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ std::size_t index_stride() {
    return std::size_t{gridDim.x} * blockDim.x;
}

/// Skips equal 16-byte words, which is nearly always all of them. Returns the number of bytes processed.
__device__ std::size_t compare_words(const Comparison& comparison, Difference& difference) {
    const auto addresses =
        reinterpret_cast<std::size_t>(comparison.actual) | reinterpret_cast<std::size_t>(comparison.expected);
    if (comparison.kind != Comparison::Kind::bytes || comparison.expected == nullptr ||
        addresses % sizeof(uint4) != 0) {
        return 0;
    }
    const std::size_t words = comparison.count / sizeof(uint4);
    for (std::size_t word = first_index(); word < words && difference.mismatches == 0; word += index_stride()) {
        const uint4 a = reinterpret_cast<const uint4*>(comparison.actual)[word];
        const uint4 b = reinterpret_cast<const uint4*>(comparison.expected)[word];
        if (a.x != b.x || a.y != b.y || a.z != b.z || a.w != b.w) {
            for (std::size_t index = word * sizeof(uint4); index < (word + 1) * sizeof(uint4); ++index) {
                compare_element(comparison, index, difference);
            }
        }
    }
    return words * sizeof(uint4);
}

constexpr unsigned block_threads = 256;

} // namespace

/// Writes one Difference for each block, which the host adds up in a fixed order.
extern "C" __global__ void __launch_bounds__(block_threads)
    gputune_support_compare(Comparison comparison, Difference* results) {
    Difference mine;
    const std::size_t done = compare_words(comparison, mine);
    for (std::size_t index = done + first_index(); index < comparison.count; index += index_stride()) {
        compare_element(comparison, index, mine);
    }
    __shared__ __align__(8) std::byte storage[block_threads * sizeof(Difference)];
    auto* parts = reinterpret_cast<Difference*>(storage);
    parts[threadIdx.x] = mine;
    for (unsigned half = block_threads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) {
            merge_into(parts[threadIdx.x], parts[threadIdx.x + half]);
        }
    }
    if (threadIdx.x == 0) {
        results[blockIdx.x] = parts[0];
    }
}

/// Evicts by reading. Writing would leave the cache full of dirty lines, and the next kernel would pay to save them.
extern "C" __global__ void gputune_support_flush(uint4* zeros, std::size_t words) {
    unsigned seen = 0;
#pragma unroll 4
    for (std::size_t word = first_index(); word < words; word += index_stride()) {
        const uint4 value = __ldcg(zeros + word);
        seen |= value.x | value.y | value.z | value.w;
    }
    // Never true, but the compiler cannot know.
    if (seen != 0) {
        zeros->x = 0;
    }
}
