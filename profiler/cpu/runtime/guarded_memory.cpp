#include "profiler/cpu/runtime/guarded_memory.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cpu/kernel_abi.hpp"
#include "profiler/device/device.hpp"

#include <sys/mman.h>

#include <set>

namespace gputune::cpu {
namespace {

constexpr std::size_t page_bytes = 4096;
/// Costs only address space, and is wide enough to catch an index that is many rows out.
constexpr std::size_t guard_bytes = std::size_t{64} << 20U;

/// Changes only while no kernel runs, so a fault handler may read it.
std::set<const GuardedMemory*>& live_memory() {
    static std::set<const GuardedMemory*> all;
    return all;
}

} // namespace

GuardedMemory::GuardedMemory(std::size_t size, std::string label) : size_(size), label_(std::move(label)) {
    const std::size_t usable = round_up(size + lead, page_bytes);
    mapped_ = usable + 2 * guard_bytes;
    void* mapping = mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mapping_ = static_cast<std::byte*>(mapping);
    if (mapping == MAP_FAILED || mprotect(mapping_ + guard_bytes, usable, PROT_READ | PROT_WRITE) != 0) {
        if (mapping != MAP_FAILED) {
            munmap(mapping, mapped_);
        }
        throw KernelFailure(Status::limits, fmt::format("there is no room for {}", label_), Cause::out_of_memory);
    }
    madvise(mapping_ + guard_bytes, usable, MADV_HUGEPAGE);
    data_ = mapping_ + guard_bytes + usable - size;
    live_memory().insert(this);
}

GuardedMemory::~GuardedMemory() {
    live_memory().erase(this);
    munmap(mapping_, mapped_);
}

std::string GuardedMemory::locate(const std::byte* address) {
    for (const GuardedMemory* memory : live_memory()) {
        if (address < memory->mapping_ || address >= memory->mapping_ + memory->mapped_) {
            continue;
        }
        if (address < memory->data_) {
            return fmt::format("{} before the start of {}", count_of(memory->data_ - address, "byte"), memory->label_);
        }
        const std::ptrdiff_t excess = address - (memory->data_ + memory->size_);
        return fmt::format("{} past the end of {}", excess <= 0 ? "just" : count_of(excess, "byte"), memory->label_);
    }
    return {};
}

} // namespace gputune::cpu
