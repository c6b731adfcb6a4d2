#include "profiler/cpu/compiler/gang.hpp"

#include "profiler/cpu/compiler/memory_spaces.hpp"
#include "profiler/cpu/compiler/vector_math.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// A run with no active lane has a meaningless base, so nothing that can fault may depend on it.
void guard_idle_run(Gang& gang, Instruction& copy, unsigned run) {
    const auto replace = [&](unsigned operand, llvm::Value* harmless) {
        llvm::Value* busy = gang.any(gang.run_of(gang.mask, run));
        copy.setOperand(operand, gang.CreateSelect(busy, copy.getOperand(operand), harmless));
    };
    if (isa<LoadInst>(copy)) {
        llvm::Value* readable = gang.argument(parameter::state);
        replace(0, gang.CreatePointerBitCastOrAddrSpaceCast(readable, copy.getOperand(0)->getType()));
    } else if (copy.isIntDivRem() && !isa<Constant>(copy.getOperand(1))) {
        replace(1, ConstantInt::get(copy.getType(), 1));
    }
}

/// The instruction's value in the first lane of a run, whether that lane is active or not.
llvm::Value* emit_base(Gang& gang, Instruction& instruction, unsigned run) {
    const Shape shape = gang.shapes.of(&instruction);
    const auto operand = [&](unsigned index) { return gang.scalar(instruction.getOperand(index), run); };
    const auto* bitwise = dyn_cast<PossiblyDisjointInst>(&instruction);
    if (bitwise != nullptr && bitwise->isDisjoint() && shape.stride != 0) {
        return gang.CreateAdd(operand(0), operand(1));
    }
    if (isa<ZExtInst>(instruction) && !shape.exact && operand(0)->getType()->isIntegerTy(32)) {
        if (instruction.hasNonNeg()) {
            return gang.CreateSExt(operand(0), instruction.getType());
        }
        return gang.unsigned_base(operand(0), std::max<std::int64_t>(shape.stride, 0) * (gang.shapes.run() - 1));
    }
    Instruction* copy = instruction.clone();
    for (Use& use : copy->operands()) {
        use = gang.scalar(use, run);
    }
    if (!shape.uniform()) {
        copy->dropPoisonGeneratingAnnotations();
        copy->dropUBImplyingAttrsAndMetadata();
        if (!gang.all_active()) {
            guard_idle_run(gang, *copy, run);
        }
    }
    return gang.Insert(copy);
}

/// x86 has no vector division of integers, but a double holds every 32-bit quotient closely enough to truncate.
llvm::Value* widen_division(Gang& gang, Instruction& division) {
    if (division.getType()->getIntegerBitWidth() > 32) {
        return gang.lane_by_lane(division);
    }
    const unsigned opcode = division.getOpcode();
    const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    llvm::Value* left = gang.vector(division.getOperand(0));
    llvm::Value* right = gang.vector(division.getOperand(1));
    const auto real = [&](llvm::Value* whole) {
        return gang.CreateCast(is_signed ? Instruction::SIToFP : Instruction::UIToFP, whole,
                               gang.wide(gang.getDoubleTy()));
    };
    llvm::Value* numerator = real(left);
    llvm::Value* quotient =
        gang.CreateFreeze(gang.CreateCast(is_signed ? Instruction::FPToSI : Instruction::FPToUI,
                                          gang.CreateFDiv(numerator, real(right)), left->getType()));
    return opcode == Instruction::SDiv || opcode == Instruction::UDiv
               ? quotient
               : gang.CreateSub(left, gang.CreateMul(quotient, right));
}

llvm::Value* widen_math(Gang& gang, CallInst& call, const std::string& name) {
    const unsigned bits = call.getType()->getPrimitiveSizeInBits();
    const unsigned width = std::min(gang.lanes, gang.vector_bits / bits);
    if (width * bits < 256) {
        return gang.lane_by_lane(call);
    }
    const std::string symbol = std::string(width * bits == 512 ? "_ZGVeN" : "_ZGVdN") + std::to_string(width) +
                               std::string(call.arg_size(), 'v') + "_" + name;
    // The library has a slow scalar path for unusual inputs, so inactive lanes get a value on the fast path.
    Constant* ordinary = ConstantFP::get(gang.wide(call.getType()), StringRef(name).starts_with("acosh") ? 2.0 : 0.5);
    SmallVector<llvm::Value*> arguments;
    for (llvm::Value* argument : call.args()) {
        arguments.push_back(gang.blend(gang.mask, gang.vector(argument), ordinary));
    }
    SmallVector<llvm::Value*> results;
    for (unsigned first = 0; first < gang.lanes; first += width) {
        SmallVector<llvm::Value*> parts;
        for (llvm::Value* argument : arguments) {
            parts.push_back(gang.slice(argument, first, width));
        }
        CallInst* part = call_by_name(gang, symbol, parts, parts.front()->getType());
        part->setDoesNotAccessMemory();
        part->setDoesNotThrow();
        part->addFnAttr(Attribute::WillReturn);
        results.push_back(part);
    }
    return gang.concatenate(results);
}

llvm::Value* widen_plain(Gang& gang, Instruction& instruction) {
    if (isa<SelectInst>(instruction) && instruction.getType()->isAggregateType()) {
        const std::array operands{gang.vector(instruction.getOperand(0)), gang.vector(instruction.getOperand(1)),
                                  gang.vector(instruction.getOperand(2))};
        return gang.blend(operands[0], operands[1], operands[2]);
    }
    Type* type = gang.wide(instruction.getType());

    SmallVector<llvm::Value*> operands;
    for (llvm::Value* operand : instruction.operands()) {
        const bool mixes = isa<GetElementPtrInst>(instruction) || (isa<SelectInst>(instruction) && operands.empty());
        operands.push_back(mixes && gang.shapes.of(operand).uniform() ? gang.scalar(operand) : gang.vector(operand));
    }
    Instruction* copy = instruction.clone();
    for (Use& use : copy->operands()) {
        use = operands[use.getOperandNo()];
    }
    copy->mutateType(type);
    return gang.Insert(copy);
}

llvm::Value* emit_vector(Gang& gang, Instruction& instruction) {
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
        return widen_load(gang, *load);
    }
    if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) {
        return widen_atomic(gang, *atomic);
    }
    if (auto* call = dyn_cast<CallInst>(&instruction)) {
        return widen_call(gang, *call);
    }
    if (instruction.isIntDivRem() && !isa<ConstantInt>(instruction.getOperand(1))) {
        return widen_division(gang, instruction);
    }
    const bool plain = isa<BinaryOperator, UnaryOperator, CmpInst, CastInst, SelectInst, FreezeInst, GetElementPtrInst,
                           ExtractValueInst, InsertValueInst>(instruction);
    return plain ? widen_plain(gang, instruction) : gang.lane_by_lane(instruction);
}

void widen_local(Gang& gang, AllocaInst& local) {
    const std::uint64_t size = alignTo(*local.getAllocationSize(local.getDataLayout()), local.getAlign());
    AllocaInst* all = gang.variable(ArrayType::get(gang.getInt8Ty(), size * gang.lanes));
    all->setAlignment(std::max(local.getAlign(), Align(64)));
    Lanes bases;
    for (unsigned run = 0; run < gang.shapes.runs(); ++run) {
        bases.scalars.push_back(gang.CreatePtrAdd(all, gang.getInt64(lane_stride(local) * gang.shapes.run() * run)));
    }
    gang.define(&local, bases);
}

} // namespace

llvm::Value* widen_call(Gang& gang, CallInst& call) {
    if (calls(call, marker::count)) {
        llvm::Value* counter = gang.scalar(call.getArgOperand(0));
        llvm::Value* amounts = gang.vector(call.getArgOperand(1));
        llvm::Value* total =
            gang.CreateAddReduce(gang.blend(gang.mask, amounts, Constant::getNullValue(amounts->getType())));
        gang.CreateStore(gang.CreateAdd(gang.CreateLoad(total->getType(), counter), total), counter);
        return nullptr;
    }
    if (const auto name = vector_math_name(call)) {
        return widen_math(gang, call, *name);
    }
    const Intrinsic::ID id = call.getIntrinsicID();
    if (!isTriviallyVectorizable(id)) {
        return gang.lane_by_lane(call);
    }
    SmallVector<llvm::Value*> arguments;
    for (const Use& argument : call.args()) {
        const bool stays_scalar = isVectorIntrinsicWithScalarOpAtArg(id, argument.getOperandNo());
        if (stays_scalar && !gang.shapes.of(argument).uniform()) {
            return gang.lane_by_lane(call);
        }
        arguments.push_back(stays_scalar ? gang.scalar(argument) : gang.vector(argument));
    }
    return gang.CreateIntrinsic(gang.wide(call.getType()), id, arguments, isa<FPMathOperator>(call) ? &call : nullptr);
}

void widen_instruction(Gang& gang, Instruction& instruction) {
    if (isa<LifetimeIntrinsic, AssumeInst, NoAliasScopeDeclInst, DbgInfoIntrinsic>(instruction)) {
        return;
    }
    if (instruction.isVolatile()) {
        // A vector access cannot be volatile, so keep the optimiser from moving memory accesses past this point.
        gang.CreateCall(InlineAsm::get(FunctionType::get(gang.getVoidTy(), false), "", "~{memory}", true));
    }
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
        widen_local(gang, *local);
        return;
    }
    if (auto* store = dyn_cast<StoreInst>(&instruction)) {
        widen_store(gang, *store);
        return;
    }
    const Shape shape = gang.shapes.of(&instruction);
    Lanes lanes;
    for (unsigned run = 0; !shape.varying() && run < (shape.uniform() ? 1 : gang.shapes.runs()); ++run) {
        lanes.scalars.push_back(emit_base(gang, instruction, run));
    }
    if (shape.varying() || !shape.exact) {
        lanes.vector = emit_vector(gang, instruction);
    }
    gang.define(&instruction, lanes);
}

} // namespace gputune::cpu
