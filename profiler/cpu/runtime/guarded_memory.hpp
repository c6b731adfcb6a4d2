#pragma once

#include <cstddef>
#include <string>

namespace gputune::cpu {

/// Memory that ends exactly where an unmapped range begins, so that the first byte past it faults.
class GuardedMemory {
public:
    /// `label` is how a message names it: "buffer 'x'". Throws KernelFailure (limits) when there is no room.
    GuardedMemory(std::size_t size, std::string label);
    GuardedMemory(const GuardedMemory&) = delete;
    GuardedMemory& operator=(const GuardedMemory&) = delete;
    ~GuardedMemory();

    [[nodiscard]] std::byte* data() const { return data_; }
    [[nodiscard]] std::size_t size() const { return size_; }
    /// How many bytes before `data` are always mapped.
    static constexpr std::size_t lead = 256;

    /// "4 bytes past the end of buffer 'x'", or nothing for an address that is near no such memory.
    static std::string locate(const std::byte* address);

private:
    std::byte* mapping_ = nullptr;
    std::size_t mapped_ = 0;
    std::byte* data_ = nullptr;
    std::size_t size_;
    std::string label_;
};

} // namespace gputune::cpu
