#include "profiler/cpu/compiler/gang_function.hpp"

#include "profiler/cpu/compiler/memory_spaces.hpp"
#include "profiler/cpu/compiler/shapes.hpp"
#include "profiler/cpu/compiler/vector_math.hpp"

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
        // A CAS loop that retries with the last value seen is lock-free: it waits for no other thread.
        return loop.isLoopInvariant(swap->getCompareOperand()) ? Wait::lock : Wait::none;
    }
    if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
        return update->getOperation() == AtomicRMWInst::Xchg ? Wait::lock : Wait::flag;
    }
    return isa<LoadInst>(instruction) && (instruction.isVolatile() || instruction.isAtomic()) ? Wait::flag : Wait::none;
}

/// Classifies how the loop's branches depend on values that another thread may change.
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

/// Whether this is a grid-stride loop. A gang that ran such a loop to its end would touch scattered cache lines; gangs
/// that alternate touch a block's width of consecutive lines.
bool strides_over_grid(const Loop& loop) {
    SetVector<const llvm::Value*> terms;
    for (const PHINode& phi : loop.getHeader()->phis()) {
        const auto* next = dyn_cast<BinaryOperator>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
        if (next != nullptr && next->getOpcode() == Instruction::Add && is_contained(next->operands(), &phi)) {
            terms.insert(next);
        }
    }
    for (std::size_t index = 0; index < terms.size(); ++index) {
        if (isa<BinaryOperator, CastInst, LoadInst>(terms[index])) {
            terms.insert(cast<User>(terms[index])->op_begin(), cast<User>(terms[index])->op_end());
        }
    }
    return loop.isInnermost() && terms.contains(loop.getHeader()->getParent()->getArg(parameter::state));
}

/// Gathers and scatters are slower than plain loads and stores, so a kernel that does little else, such as a sparse
/// product with a thread for each row, is faster one thread at a time. Costs are in cycles for 32 threads.
bool gains_from_vectors(Function& thread) {
    constexpr double scalar_instruction = 10;
    constexpr double vector_instruction = 2;
    constexpr double gather = 100;
    constexpr double library_call = 15;
    ControlPlan plan(thread);
    const Shapes shapes = Shapes::best(thread, plan, warp_size);
    double gain = 0;
    for (const Instruction& instruction : instructions(thread)) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        const double size = call != nullptr && vector_math_name(*call) ? library_call : 1;
        const double saved = shapes.scatters(instruction) ? scalar_instruction - gather
                                                          : size * (scalar_instruction - vector_instruction);
        gain += saved * plan.weight(instruction.getParent());
    }
    return gain > 0;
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
        if (const Wait wait = wait_of(*loop); wait != Wait::none || strides_over_grid(*loop)) {
            IRBuilder<> builder(loop->getLoopLatch()->getTerminator());
            call_by_name(builder, marker::yield, {});
            longest = std::max(longest, wait);
        }
    }
    if (any_of(instructions(thread), uses_warp) || any_of(instructions(thread), assumes_lockstep)) {
        return warp_size;
    }
    // The lane that holds a lock must progress while its neighbours spin, which is impossible in lockstep.
    if (longest == Wait::lock) {
        return 1;
    }
    const bool has_volatile = any_of(instructions(thread), [](const Instruction& each) { return each.isVolatile(); });
    if (wanted == 0) {
        const bool shares = any_of(instructions(thread), [](const Instruction& each) {
            return isa<StoreInst>(each) && space_of(each.getOperand(1)) == Space::shared;
        });
        wanted = shares || gains_from_vectors(thread) ? warp_size : 1;
    }
    return std::min<unsigned>(has_volatile ? warp_size : wanted, PowerOf2Ceil(threads));
}

} // namespace gputune::cpu
