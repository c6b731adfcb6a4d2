#pragma once

// A kernel passes through three forms, each a function of the parameters below:
//   the thread function  one thread's work, with all that it calls inlined;
//   the gang function    the work of a gang: consecutive threads, which run in step as the lanes of vectors;
//   the row function     the gangs of a block taking turns from barrier to barrier, for each block of a row.

#include "profiler/cpu/compiler/target.hpp"
#include "profiler/device/binary.hpp"

#include <llvm/IR/IRBuilder.h>

#include <stdexcept>

namespace gputune::cpu {

/// The kernel uses a feature that this device cannot run correctly. The message names the feature.
class Refusal : public std::runtime_error {
public:
    explicit Refusal(const std::string& what) : std::runtime_error("the CPU device cannot run " + what) {}
};

/// NVPTX's address space numbers.
constexpr unsigned shared_address_space = 3;
constexpr unsigned constant_address_space = 4;

/// The parameters of RowFunction, then the thread's index in its block.
namespace parameter {
enum : unsigned { arguments, state, shared, frame, block_x, end_x, block_y, block_z, thread };
}

/// Placeholder calls that a later stage lowers. gputune/primitives.h declares the first four.
namespace marker {
constexpr llvm::StringLiteral barrier = "__gputune_barrier";
constexpr llvm::StringLiteral shuffle = "__gputune_shuffle";
constexpr llvm::StringLiteral ballot = "__gputune_ballot";
constexpr llvm::StringLiteral refuse = "__gputune_refuse";
/// Lets the block's other gangs run, in a loop that may be waiting for them.
constexpr llvm::StringLiteral yield = "__gputune_yield";
/// Adds a constant to a counter, once for each active thread.
constexpr llvm::StringLiteral count = "__gputune_count";
} // namespace marker

inline bool calls(const llvm::Value& value, llvm::StringRef name) {
    const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
    return call != nullptr && call->getCalledOperand()->getName() == name;
}

/// Emits a call to a worker function or a marker, declaring it if necessary.
llvm::CallInst* call_by_name(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments,
                             llvm::Type* result = nullptr);

/// A function that unpacks the arguments and calls `kernel`.
llvm::Function* wrap_kernel(llvm::Function& kernel, const std::string& name);

/// Inlines every call that it can, and drops code that no externally visible function reaches.
void inline_everything(llvm::Module& module, const Target& target);

/// Defines threadIdx and the other built-in variables, and optimises the thread much as a GPU compiler would.
void simplify_thread(llvm::Function& thread, const Extent& block, const Target& target);

/// Leaves only two-way branches, one return, and loops with one entry and one latch, whose values leave through phis.
void normalise_control_flow(llvm::Function& thread, const Target& target);

/// Throws Refusal for the first construct in the module that the CPU device does not support.
void refuse_unsupported(const llvm::Module& module);
/// Throws Refusal if, with all kernels lowered, some variable still has no memory.
void refuse_unplaced_variables(const llvm::Module& module);

} // namespace gputune::cpu
