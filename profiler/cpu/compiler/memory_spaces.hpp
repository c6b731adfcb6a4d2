#pragma once

// Maps CUDA's memory spaces onto the CPU's single address space.

#include "profiler/cpu/compiler/thread_function.hpp"

namespace gputune::cpu {

enum class Space : std::uint8_t { global, shared, constant, local, mixed };

/// Returns `mixed` if the pointer may be in several spaces. Valid only before `place_shared_variables`.
Space space_of(const llvm::Value* pointer);

/// Marks the atomics that need no locked instruction: those on shared memory, since a block stays on one core, and
/// additions to a buffer that the kernel makes no other use of, which each core can add up for itself first.
void mark_cheap_atomics(llvm::Function& thread);
/// The runtime function for an addition that is marked as deferrable; null for any other atomic.
const char* waiting_service(const llvm::AtomicRMWInst& atomic);
/// Turns shared-memory atomics into plain loads and stores, once they have been scalarised.
void lower_shared_atomics(llvm::Function& gang);

struct SharedLayout {
    std::uint64_t static_bytes = 0;
    std::uint64_t dynamic_offset = 0;
};

/// Turns each __shared__ variable into an offset from the `shared` parameter.
SharedLayout place_shared_variables(llvm::Function& thread);

/// The bytes from one thread's copy of a local variable to the next thread's.
std::uint64_t lane_stride(const llvm::AllocaInst& local);

/// Where it can, lays out local arrays element by element for a gang of `lanes` threads, so that the same element of
/// every thread's array is one vector.
void interleave_local_arrays(llvm::Function& thread, unsigned lanes);

/// Makes the thread count its floating-point operations and its bytes of global memory, as WorkCount defines them.
void add_counting(llvm::Function& thread);

} // namespace gputune::cpu
