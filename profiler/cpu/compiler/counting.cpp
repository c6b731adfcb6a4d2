#include "profiler/cpu/compiler/memory_spaces.hpp"

#include "profiler/cpu/compiler/vector_math.hpp"
#include "profiler/cpu/kernel_abi.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include <map>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// Keyed by the counter's offset in WorkCount.
using Totals = std::map<std::size_t, std::uint64_t>;

unsigned operations_of(const Instruction& instruction) {
    switch (instruction.getOpcode()) {
    case Instruction::FAdd:
    case Instruction::FSub:
    case Instruction::FMul:
    case Instruction::FRem: return 1;
    // The flag marks the division inside rsqrt, which is one operation with its root.
    case Instruction::FDiv: return instruction.hasAllowReciprocal() ? 0 : 1;
    case Instruction::AtomicRMW: return cast<AtomicRMWInst>(instruction).getOperation() == AtomicRMWInst::FAdd ? 1 : 0;
    case Instruction::Call: break;
    default: return 0;
    }
    const auto& call = cast<CallInst>(instruction);
    const Intrinsic::ID id = call.getIntrinsicID();
    if (id == Intrinsic::fma || id == Intrinsic::fmuladd) {
        return 2;
    }
    return id == Intrinsic::sqrt || vector_math_name(call) ? 1 : 0;
}

std::size_t flop_counter(const Type& type) {
    return type.isDoubleTy()  ? offsetof(WorkCount, double_flops)
           : type.isFloatTy() ? offsetof(WorkCount, float_flops)
                              : offsetof(WorkCount, half_flops);
}

bool counts_as_global(const llvm::Value* pointer) {
    const Space space = space_of(pointer);
    return space == Space::global || space == Space::mixed;
}

void emit_count(Instruction& before, std::size_t counter, llvm::Value* amount) {
    IRBuilder<> builder(&before);
    llvm::Value* place = builder.CreatePtrAdd(before.getFunction()->getArg(parameter::state),
                                              builder.getInt64(offsetof(LaunchState, counts) + counter));
    call_by_name(builder, marker::count, {place, builder.CreateZExt(amount, builder.getInt64Ty())});
}

void count_bytes(Instruction& instruction, Totals& totals) {
    constexpr std::size_t read = offsetof(WorkCount, bytes_read);
    constexpr std::size_t written = offsetof(WorkCount, bytes_written);
    const DataLayout& sizes = instruction.getDataLayout();
    if (const llvm::Value* pointer = getLoadStorePointerOperand(&instruction)) {
        if (counts_as_global(pointer)) {
            totals[isa<LoadInst>(instruction) ? read : written] +=
                sizes.getTypeStoreSize(getLoadStoreType(&instruction));
        }
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && counts_as_global(instruction.getOperand(0))) {
        totals[read] += sizes.getTypeStoreSize(instruction.getOperand(1)->getType());
        totals[written] += sizes.getTypeStoreSize(instruction.getOperand(1)->getType());
    } else if (const auto* operation = dyn_cast<MemIntrinsic>(&instruction)) {
        if (counts_as_global(operation->getRawDest())) {
            emit_count(instruction, written, operation->getLength());
        }
        const auto* copy = dyn_cast<MemTransferInst>(operation);
        if (copy != nullptr && counts_as_global(copy->getRawSource())) {
            emit_count(instruction, read, operation->getLength());
        }
    }
}

} // namespace

void add_counting(Function& thread) {
    for (BasicBlock& block : thread) {
        Totals totals;
        for (Instruction& instruction : block) {
            if (const unsigned operations = operations_of(instruction)) {
                totals[flop_counter(*instruction.getType())] += operations;
            }
            count_bytes(instruction, totals);
        }
        for (const auto& [counter, amount] : totals) {
            emit_count(*block.getTerminator(), counter, ConstantInt::get(Type::getInt64Ty(block.getContext()), amount));
        }
    }
}

} // namespace gputune::cpu
