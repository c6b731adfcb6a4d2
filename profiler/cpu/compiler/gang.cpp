#include "profiler/cpu/compiler/gang.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

namespace gputune::cpu {

using namespace llvm;

namespace {

unsigned member_count(const Type* type) {
    return type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
}

unsigned lane_count(const llvm::Value* vector) {
    return cast<FixedVectorType>(vector->getType())->getNumElements();
}

} // namespace

Gang::Gang(Function& function, const Shapes& analysed, unsigned register_bits)
    : IRBuilder<>(BasicBlock::Create(function.getContext(), "", &function)), shapes(analysed), lanes(analysed.lanes()),
      vector_bits(register_bits), function_(function) {}

llvm::Value* Gang::scalar(llvm::Value* value, unsigned run) const {
    const auto found = values_.find(value);
    if (found == values_.end()) {
        return value;
    }
    const auto& scalars = found->second.scalars;
    return scalars[scalars.size() == 1 ? 0 : run];
}

llvm::Value* Gang::vector(llvm::Value* value) {
    const Shape shape = shapes.of(value);
    if (shape.level() && value->getType()->isIntegerTy(1) && !isa<Constant>(value)) {
        // As an integer, because the code generator builds vectors of flags bit by bit.
        llvm::Value* flags = getIntN(lanes, 0);
        const unsigned length = shape.uniform() ? lanes : shapes.run();
        for (unsigned first = 0; first < lanes; first += length) {
            Constant* set = getInt(APInt::getBitsSet(lanes, first, first + length));
            flags = CreateOr(CreateSelect(CreateFreeze(scalar(value, first / length)), set, getIntN(lanes, 0)), flags);
        }
        return CreateBitCast(flags, wide(getInt1Ty()));
    }
    if (shape.uniform()) {
        return splat(scalar(value), lanes);
    }
    const Lanes known = values_.lookup(value);
    if (known.vector != nullptr) {
        return known.vector;
    }
    if (value->getType()->isAggregateType()) {
        llvm::Value* whole = PoisonValue::get(wide(value->getType()));
        for (unsigned lane = 0; lane < lanes; ++lane) {
            whole = insert(whole, known.scalars[lane / shapes.run()], getInt32(lane));
        }
        return whole;
    }
    SmallVector<llvm::Value*> runs;
    for (llvm::Value* base : known.scalars) {
        runs.push_back(splat(base, shapes.run()));
    }
    llvm::Value* bases = concatenate(runs);
    if (shape.stride == 0) {
        return bases;
    }
    return value->getType()->isPointerTy() ? CreatePtrAdd(bases, steps(getInt64Ty(), shape.stride, shapes.run()))
                                           : CreateAdd(bases, steps(value->getType(), shape.stride, shapes.run()));
}

Type* Gang::wide(Type* type) const {
    if (type->isStructTy()) {
        SmallVector<Type*> members;
        for (Type* member : type->subtypes()) {
            members.push_back(wide(member));
        }
        return StructType::get(type->getContext(), members);
    }
    if (type->isArrayTy()) {
        return ArrayType::get(wide(type->getArrayElementType()), type->getArrayNumElements());
    }
    if (type->isVectorTy()) {
        throw Refusal("clang's own vector types; use CUDA's, such as float4");
    }
    return FixedVectorType::get(type, lanes);
}

Constant* Gang::steps(Type* type, std::int64_t step, unsigned period) const {
    SmallVector<Constant*> elements;
    for (unsigned lane = 0; lane < lanes; ++lane) {
        elements.push_back(ConstantInt::get(type, step * (lane % period), true));
    }
    return ConstantVector::get(elements);
}

llvm::Value* Gang::slice(llvm::Value* whole, unsigned first, unsigned count) {
    return count == lane_count(whole) ? whole : CreateShuffleVector(whole, createSequentialMask(first, count, 0));
}

llvm::Value* Gang::concatenate(ArrayRef<llvm::Value*> parts) {
    return parts.size() == 1 ? parts.front() : concatenateVectors(*this, parts);
}

llvm::Value* Gang::each_member(Type* type, function_ref<llvm::Value*(unsigned)> member) {
    llvm::Value* whole = PoisonValue::get(type);
    for (unsigned index = 0; index < member_count(type); ++index) {
        whole = CreateInsertValue(whole, member(index), index);
    }
    return whole;
}

llvm::Value* Gang::splat(llvm::Value* value, unsigned count) {
    Type* type = wide(value->getType());
    if (!type->isAggregateType()) {
        return CreateVectorSplat(count, value);
    }
    return each_member(type, [&](unsigned index) { return splat(CreateExtractValue(value, index), count); });
}

llvm::Value* Gang::blend(llvm::Value* where, llvm::Value* chosen, llvm::Value* other) {
    if (!chosen->getType()->isAggregateType()) {
        return CreateSelect(where, chosen, other);
    }
    return each_member(chosen->getType(), [&](unsigned index) {
        llvm::Value* member = CreateExtractValue(chosen, index);
        return blend(where, member, CreateExtractValue(other, index));
    });
}

llvm::Value* Gang::extract(llvm::Value* whole, llvm::Value* lane, Type* type) {
    if (!type->isAggregateType()) {
        return CreateExtractElement(whole, lane);
    }
    return each_member(type, [&](unsigned index) {
        return extract(CreateExtractValue(whole, index), lane, ExtractValueInst::getIndexedType(type, index));
    });
}

llvm::Value* Gang::insert(llvm::Value* whole, llvm::Value* part, llvm::Value* lane) {
    if (!part->getType()->isAggregateType()) {
        return CreateInsertElement(whole, part, lane);
    }
    return each_member(whole->getType(), [&](unsigned index) {
        llvm::Value* member = CreateExtractValue(whole, index);
        return insert(member, CreateExtractValue(part, index), lane);
    });
}

llvm::Value* Gang::bits(llvm::Value* flags) {
    Type* type = getIntNTy(lane_count(flags));
    const auto* constant = dyn_cast<Constant>(flags);
    return constant != nullptr && constant->isAllOnesValue() ? Constant::getAllOnesValue(type)
                                                             : CreateBitCast(flags, type);
}

// In `x[threadIdx.x - 1]` the lowest lanes wrap around, but they are inactive, so measure from the highest lane.
llvm::Value* Gang::unsigned_base(llvm::Value* first, std::int64_t span) {
    return CreateSub(CreateZExt(CreateAdd(first, getInt32(span)), getInt64Ty()), getInt64(span));
}

bool Gang::all_active() const {
    const auto* constant = dyn_cast<Constant>(mask);
    return constant != nullptr && constant->isAllOnesValue();
}

AllocaInst* Gang::variable(Type* type) {
    return IRBuilder<>(&function_.getEntryBlock(), function_.getEntryBlock().begin()).CreateAlloca(type);
}

llvm::Value* Gang::in_memory(llvm::Value* value) {
    AllocaInst* copy = variable(value->getType());
    copy->setAlignment(std::min(copy->getAlign(), Align(64)));
    CreateAlignedStore(value, copy, copy->getAlign());
    return copy;
}

BasicBlock* Gang::new_block() {
    return BasicBlock::Create(getContext(), "", &function_);
}

llvm::Value* Gang::choose(llvm::Value* condition, function_ref<llvm::Value*()> likely,
                          function_ref<llvm::Value*()> unlikely) {
    if (const auto* known = dyn_cast<ConstantInt>(condition)) {
        return known->isOne() ? likely() : unlikely();
    }
    const std::array branches{new_block(), new_block()};
    BasicBlock* after = new_block();
    CreateCondBr(condition, branches[0], branches[1], MDBuilder(getContext()).createBranchWeights(4, 1));
    PHINode* result = nullptr;
    for (BasicBlock* branch : branches) {
        SetInsertPoint(branch);
        if (llvm::Value* value = branch == branches[0] ? likely() : unlikely()) {
            result = result != nullptr ? result : PHINode::Create(value->getType(), 2, "", after);
            result->addIncoming(value, GetInsertBlock());
        }
        CreateBr(after);
    }
    SetInsertPoint(after);
    return result;
}

llvm::Value* Gang::lane_by_lane(Instruction& instruction) {
    // Store each operand once, before the loop. Otherwise the code generator would store it for each lane.
    SmallVector<std::pair<llvm::Value*, llvm::Value*>> operands;
    for (llvm::Value* operand : instruction.operands()) {
        Type* type = operand->getType();
        llvm::Value* whole = shapes.of(operand).uniform() ? nullptr : vector(operand);
        const bool packs = whole != nullptr && !type->isAggregateType() &&
                           instruction.getDataLayout().getTypeSizeInBits(type) ==
                               instruction.getDataLayout().getTypeAllocSizeInBits(type);
        operands.emplace_back(whole, packs ? in_memory(whole) : nullptr);
    }
    llvm::Value* active = bits(mask);
    BasicBlock* before = GetInsertBlock();
    BasicBlock* loop = new_block();
    CreateBr(loop);
    SetInsertPoint(loop);
    PHINode* left = CreatePHI(active->getType(), 2);
    PHINode* results = instruction.use_empty() ? nullptr : CreatePHI(wide(instruction.getType()), 2);
    llvm::Value* lane = CreateZExtOrTrunc(CreateBinaryIntrinsic(Intrinsic::cttz, left, getTrue()), getInt64Ty());

    Instruction* single = instruction.clone();
    for (Use& operand : single->operands()) {
        const auto [whole, stored] = operands[operand.getOperandNo()];
        Type* type = operand->getType();
        operand = whole == nullptr    ? scalar(operand)
                  : stored != nullptr ? CreateLoad(type, CreateGEP(type, stored, lane))
                                      : extract(whole, lane, type);
    }
    Insert(single);

    llvm::Value* filled = nullptr;
    if (results != nullptr) {
        filled = insert(results, single, lane);
        results->addIncoming(Constant::getNullValue(results->getType()), before);
        results->addIncoming(filled, loop);
    }
    llvm::Value* rest = CreateAnd(left, CreateSub(left, ConstantInt::get(left->getType(), 1)));
    left->addIncoming(active, before);
    left->addIncoming(rest, loop);
    BasicBlock* after = new_block();
    CreateCondBr(CreateIsNotNull(rest), loop, after);
    SetInsertPoint(after);
    return filled;
}

} // namespace gputune::cpu
