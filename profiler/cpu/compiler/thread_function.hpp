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

/// The kernel does something that this device cannot run right. The message names it.
class Refusal : public std::runtime_error {
public:
    explicit Refusal(const std::string& what) : std::runtime_error("the CPU device cannot run " + what) {}
};

/// NVPTX's numbers.
constexpr unsigned shared_address_space = 3;
constexpr unsigned constant_address_space = 4;

/// Those of RowFunction, then the thread's place in its block.
namespace parameter {
enum : unsigned { arguments, state, shared, frame, block_x, end_x, block_y, block_z, thread };
}

/// Calls that stand for something which a later stage spells out. gputune/primitives.h declares the first four.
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

/// A call to a function of the worker's or a marker, which is declared if need be.
llvm::CallInst* call_by_name(llvm::IRBuilder<>& builder, llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments,
                             llvm::Type* result = nullptr);

/// A function that unpacks the arguments and calls `kernel`.
llvm::Function* wrap_kernel(llvm::Function& kernel, const std::string& name);

/// Inlines all that can be, and drops what no function with external linkage reaches.
void inline_everything(llvm::Module& module, const Target& target);

/// Gives threadIdx and its kin their values, and optimises the thread's work much as a GPU's compiler would.
void simplify_thread(llvm::Function& thread, const Extent& block, const Target& target);

/// Leaves only two-way branches, one return, and loops with one entry and one latch, whose values leave through phis.
void normalise_control_flow(llvm::Function& thread, const Target& target);

/// Throws Refusal for the first thing in the module that has no meaning here.
void refuse_unsupported(const llvm::Module& module);
/// Throws Refusal if, with all kernels lowered, some variable still has no memory.
void refuse_unplaced_variables(const llvm::Module& module);

} // namespace gputune::cpu
