#include "profiler/cpu/compiler/gang.hpp"

#include "profiler/cpu/kernel_abi.hpp"

#include <llvm/IR/IntrinsicsX86.h>

namespace gputune::cpu {

using namespace llvm;

WarpOperations::WarpOperations(Gang& gang)
    : gang_(gang), missed_barrier_(gang.variable(gang.getIntNTy(gang.lanes))),
      missed_warp_function_(gang.variable(gang.getIntNTy(gang.lanes))) {
    gang.CreateStore(gang.getIntN(gang.lanes, 0), missed_barrier_);
    gang.CreateStore(gang.getIntN(gang.lanes, 0), missed_warp_function_);
}

/// Lanes in lockstep cannot wait for lanes on another path. That is harmless if those lanes are about to exit the
/// kernel, so an expected lane that is absent is only recorded. If it arrives later, the kernel is stopped.
void WarpOperations::check_arrival(AllocaInst* absent, llvm::Value* expected, const char* complaint) {
    llvm::Value* active = gang_.bits(gang_.mask);
    llvm::Value* before = gang_.CreateLoad(active->getType(), absent);
    gang_.choose(
        gang_.CreateIsNull(gang_.CreateAnd(before, active)), [] { return nullptr; },
        [&] {
            call_by_name(gang_, fail_service, {gang_.CreateGlobalString(complaint)})->setDoesNotReturn();
            return nullptr;
        });
    gang_.CreateStore(gang_.CreateOr(before, gang_.CreateAnd(expected, gang_.CreateNot(active))), absent);
}

llvm::Value* WarpOperations::named_lanes(llvm::Value* members) {
    if (gang_.shapes.of(members).uniform()) {
        return gang_.scalar(members);
    }
    llvm::Value* each = gang_.vector(members);
    return gang_.CreateOrReduce(gang_.blend(gang_.mask, each, Constant::getNullValue(each->getType())));
}

llvm::Value* WarpOperations::permute(llvm::Value* values, llvm::Value* sources) {
    SmallVector<llvm::Value*> results;
    if (gang_.vector_bits == 512) {
        llvm::Value* low = gang_.slice(values, 0, 16);
        llvm::Value* high = gang_.slice(values, 16, 16);
        for (const unsigned first : {0, 16}) {
            results.push_back(gang_.CreateIntrinsic(Intrinsic::x86_avx512_vpermi2var_d_512, {},
                                                    {low, gang_.slice(sources, first, 16), high}));
        }
        return gang_.concatenate(results);
    }
    for (unsigned first = 0; first < gang_.lanes; first += 8) {
        llvm::Value* wanted = gang_.slice(sources, first, 8);
        llvm::Value* result = PoisonValue::get(wanted->getType());
        for (unsigned from = 0; from < gang_.lanes; from += 8) {
            llvm::Value* moved =
                gang_.CreateIntrinsic(Intrinsic::x86_avx2_permd, {}, {gang_.slice(values, from, 8), wanted});
            result = gang_.blend(gang_.CreateICmpUGE(wanted, ConstantInt::get(wanted->getType(), from)), moved, result);
        }
        results.push_back(result);
    }
    return gang_.concatenate(results);
}

bool WarpOperations::widen(Instruction& instruction) {
    if (calls(instruction, marker::yield)) {
        gang_.Insert(instruction.clone());
        return true;
    }
    if (calls(instruction, marker::barrier)) {
        check_arrival(missed_barrier_, gang_.bits(gang_.present),
                      "divergent __syncthreads(): a thread that skipped one barrier came to another");
        gang_.Insert(instruction.clone());
        return true;
    }
    const bool votes = calls(instruction, marker::ballot);
    if (!votes && !calls(instruction, marker::shuffle)) {
        return false;
    }
    // __activemask() names no lanes, and may be called from anywhere.
    const auto* members = dyn_cast<Constant>(instruction.getOperand(0));
    if (members == nullptr || !members->isNullValue()) {
        check_arrival(missed_warp_function_, named_lanes(instruction.getOperand(0)),
                      "the CPU device cannot run a *_sync function that the lanes in its mask do not all reach at the "
                      "same place in the code");
    }
    llvm::Value* operand = gang_.vector(instruction.getOperand(1));
    llvm::Value* offered = gang_.blend(gang_.mask, operand, Constant::getNullValue(operand->getType()));
    if (votes) {
        gang_.define(&instruction, {.scalars = {gang_.bits(offered)}});
    } else if (llvm::Value* source = instruction.getOperand(2); gang_.shapes.of(source).uniform()) {
        gang_.define(&instruction, {.scalars = {gang_.CreateExtractElement(offered, gang_.scalar(source))}});
    } else {
        gang_.define(&instruction, {.vector = permute(offered, gang_.vector(source))});
    }
    return true;
}

} // namespace gputune::cpu
