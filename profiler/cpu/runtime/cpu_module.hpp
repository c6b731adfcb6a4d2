#pragma once

#include "profiler/cpu/runtime/core_pool.hpp"
#include "profiler/cpu/runtime/guarded_memory.hpp"
#include "profiler/cpu/runtime/kernel_services.hpp"
#include <memory>
#include <string>

struct LLVMOrcOpaqueLLJIT;

namespace gputune::cpu {

/// An object file, linked into this process against the C library and the kernel services.
class LinkedObject {
public:
    explicit LinkedObject(const std::string& code);
    [[nodiscard]] const void* find(const std::string& name) const;

private:
    struct Unlink {
        void operator()(LLVMOrcOpaqueLLJIT* linker) const;
    };
    std::unique_ptr<LLVMOrcOpaqueLLJIT, Unlink> linker_;
};

/// As much as an H100 gives a block, so that a job's limits are the same on both.
constexpr std::size_t max_shared_bytes = 232448;

/// What the device and all of its modules share.
struct Cores {
    explicit Cores(const std::vector<int>& processors);

    CorePool pool;
    /// The shared memory of the block that each core is running.
    std::deque<GuardedMemory> shared_memory;
    std::vector<std::unique_ptr<GuardedMemory>> frames;
    std::vector<PendingSums> pending_sums;
};

std::unique_ptr<Module> load_module(std::shared_ptr<Cores> cores, const Binary& binary);

} // namespace gputune::cpu
