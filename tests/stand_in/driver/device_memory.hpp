#pragma once

#include "profiler/base/descriptor.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace gputune::stand_in {

/// A context's allocations. They lie in a file that the executor maps at their device addresses. Here it is mapped
/// elsewhere, so only the driver can reach them.
class DeviceMemory {
public:
    DeviceMemory();

    static bool is_device_address(std::uint64_t address);

    /// No address is used twice, so a kernel faults on memory that has been freed.
    std::uint64_t allocate(std::size_t bytes);
    void free(std::uint64_t address);
    /// Refuses a range that is not all in one allocation.
    [[nodiscard]] std::span<std::byte> bytes_at(std::uint64_t address, std::size_t bytes) const;
    /// For the log: the size of the allocation and the offset in it, which other allocations do not change.
    [[nodiscard]] std::string describe(std::uint64_t address) const;

    [[nodiscard]] std::size_t free_bytes() const;
    [[nodiscard]] const std::map<std::uint64_t, std::uint64_t>& allocation_sizes() const { return sizes_; }
    [[nodiscard]] const Descriptor& file() const { return file_; }

private:
    struct Unmap {
        void operator()(std::byte* mapping) const;
    };

    [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> allocation_holding(std::uint64_t address) const;

    Descriptor file_;
    std::unique_ptr<std::byte, Unmap> mapping_;
    std::map<std::uint64_t, std::uint64_t> sizes_;
    std::uint64_t next_address_;
};

} // namespace gputune::stand_in
