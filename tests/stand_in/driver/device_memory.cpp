#include "tests/stand_in/driver/device_memory.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "tests/stand_in/common/executor_messages.hpp"
#include "tests/stand_in/driver/gpu.hpp"
#include "tests/stand_in/driver/refusal.hpp"

#include <sys/mman.h>

namespace gputune::stand_in {
namespace {

/// At least this much is left unmapped on each side of an allocation, so that a stray access faults.
constexpr std::uint64_t gap_bytes = std::uint64_t{1} << 20U;

} // namespace

DeviceMemory::DeviceMemory() : file_(memory_file()), next_address_(first_device_address + gap_bytes) {
    void* mapping = ::mmap(nullptr, device_address_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    if (mapping == MAP_FAILED) {
        throw_errno("cannot map device memory");
    }
    mapping_.reset(static_cast<std::byte*>(mapping));
    if (::ftruncate(file_.get(), device_address_bytes) != 0) {
        throw_errno("cannot make room for device memory");
    }
}

void DeviceMemory::Unmap::operator()(std::byte* mapping) const {
    ::munmap(mapping, device_address_bytes);
}

bool DeviceMemory::is_device_address(std::uint64_t address) {
    return address - first_device_address < device_address_bytes;
}

std::uint64_t DeviceMemory::allocate(std::size_t bytes) {
    require(bytes > 0);
    require(bytes <= free_bytes() && is_device_address(next_address_ + bytes), CUDA_ERROR_OUT_OF_MEMORY);
    sizes_.emplace(next_address_, bytes);
    return std::exchange(next_address_, next_address_ + (bytes / gap_bytes + 2) * gap_bytes);
}

void DeviceMemory::free(std::uint64_t address) {
    ::madvise(bytes_at(address, 0).data(), sizes_.at(address), MADV_REMOVE);
    sizes_.erase(address);
}

std::span<std::byte> DeviceMemory::bytes_at(std::uint64_t address, std::size_t bytes) const {
    const auto [start, size] = allocation_holding(address);
    require(bytes <= start + size - address);
    return {mapping_.get() + (address - first_device_address), bytes};
}

std::string DeviceMemory::describe(std::uint64_t address) const {
    const auto [start, size] = allocation_holding(address);
    return fmt::format("device[{}]+{}", size, address - start);
}

std::size_t DeviceMemory::free_bytes() const {
    std::size_t left = gpu::is("full") ? 0 : gpu::memory_bytes;
    for (const auto& [address, size] : sizes_) {
        left -= size;
    }
    return left;
}

std::pair<std::uint64_t, std::uint64_t> DeviceMemory::allocation_holding(std::uint64_t address) const {
    const auto after = sizes_.upper_bound(address);
    require(after != sizes_.begin() && address - std::prev(after)->first < std::prev(after)->second);
    return *std::prev(after);
}

} // namespace gputune::stand_in
