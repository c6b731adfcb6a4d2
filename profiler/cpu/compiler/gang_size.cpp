#include "profiler/cpu/compiler/gang_function.hpp"

#include "profiler/cpu/compiler/memory_spaces.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

constexpr unsigned warp_size = 32;

enum class Wait : std::uint8_t { none, flag, lock };

Wait wait_of(const Instruction& instruction, const Loop& loop) {
    if (const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
        // A loop that retries with the value that it last saw waits for nobody.
        return loop.isLoopInvariant(swap->getCompareOperand()) ? Wait::lock : Wait::none;
    }
    if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
        return update->getOperation() == AtomicRMWInst::Xchg ? Wait::lock : Wait::flag;
    }
    return isa<LoadInst>(instruction) && (instruction.isVolatile() || instruction.isAtomic()) ? Wait::flag : Wait::none;
}

/// What the loop's branches depend on that another thread may change.
Wait wait_of(const Loop& loop) {
    SetVector<const Instruction*> causes;
    for (const BasicBlock* block : loop.blocks()) {
        causes.insert(block->getTerminator());
    }
    Wait wait = Wait::none;
    for (std::size_t index = 0; index < causes.size(); ++index) {
        wait = std::max(wait, wait_of(*causes[index], loop));
        for (const llvm::Value* operand : causes[index]->operands()) {
            if (const auto* cause = dyn_cast<Instruction>(operand); cause != nullptr && loop.contains(cause)) {
                causes.insert(cause);
            }
        }
    }
    return wait;
}

bool uses_warp(const Instruction& instruction) {
    return calls(instruction, marker::shuffle) || calls(instruction, marker::ballot);
}

/// Code from before __syncwarp() passes values through volatile shared memory, and counts on a warp moving in step.
bool assumes_lockstep(const Instruction& instruction) {
    return isa<StoreInst>(instruction) && instruction.isVolatile() &&
           space_of(instruction.getOperand(1)) != Space::global;
}

} // namespace

unsigned plan_gangs(Function& thread, unsigned threads, unsigned wanted) {
    const DominatorTree dominators(thread);
    const LoopInfo loops(dominators);
    Wait longest = Wait::none;
    for (const Loop* loop : loops.getLoopsInPreorder()) {
        if (const Wait wait = wait_of(*loop); wait != Wait::none) {
            IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
            call_by_name(builder, marker::yield, {});
            longest = std::max(longest, wait);
        }
    }
    if (any_of(instructions(thread), uses_warp) || any_of(instructions(thread), assumes_lockstep)) {
        return warp_size;
    }
    // The lane that holds a lock must go on while its neighbours spin, which lanes in step cannot do.
    if (longest == Wait::lock) {
        return 1;
    }
    const bool has_volatile = any_of(instructions(thread), [](const Instruction& each) { return each.isVolatile(); });
    return std::min<unsigned>(has_volatile ? warp_size : wanted, PowerOf2Ceil(threads));
}

} // namespace gputune::cpu
