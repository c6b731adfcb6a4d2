#pragma once

#include "profiler/cuda/handles.hpp"
#include "profiler/device/device.hpp"

namespace gputune {

constexpr std::string_view support_kernel_prefix = "gputune_support_";

/// Launches the kernels of support_kernels.cu on one stream of the current context.
class SupportKernels {
public:
    SupportKernels(const DeviceInfo& device, CUstream stream);

    std::vector<Difference> compare(std::span<const Comparison> comparisons);
    void flush_cache();

private:
    void launch(CUfunction kernel, std::size_t blocks, std::array<const void*, 2> arguments) const;

    CUstream stream_;
    std::size_t most_blocks_;
    std::size_t flush_bytes_;
    Owned<CUmodule> module_;
    CUfunction compare_;
    CUfunction flush_;
    std::shared_ptr<std::byte> zeros_;
    std::shared_ptr<std::byte> results_;
    std::size_t results_capacity_ = 0;
};

} // namespace gputune
