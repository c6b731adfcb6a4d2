#include "profiler/cpu/compiler/memory_spaces.hpp"

#include "profiler/base/error.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

constexpr const char* element_metadata = "gputune.element";
constexpr std::uint64_t any_size = ~std::uint64_t{0};

Space space_of_object(const llvm::Value* object) {
    if (const auto* variable = dyn_cast<GlobalVariable>(object)) {
        if (variable->getAddressSpace() == shared_address_space) {
            return Space::shared;
        }
        return variable->getAddressSpace() == constant_address_space || variable->isConstant() ? Space::constant
                                                                                               : Space::global;
    }
    if (isa<Argument>(object)) {
        return Space::constant;
    }
    if (isa<AllocaInst>(object)) {
        return Space::local;
    }
    const auto* load = dyn_cast<LoadInst>(object);
    const Space holder =
        load != nullptr ? space_of_object(getUnderlyingObject(load->getPointerOperand(), 0)) : Space::mixed;
    return holder == Space::constant || holder == Space::global ? Space::global : Space::mixed;
}

/// The size of every access through `pointer` and its offsets, which are added to `steps`. 0 if they differ, or if
/// the pointer goes anywhere else.
std::uint64_t sole_access_size(Instruction& pointer, std::uint64_t size, SmallVectorImpl<GetElementPtrInst*>& steps) {
    for (User* user : pointer.users()) {
        auto* instruction = cast<Instruction>(user);
        if (instruction->isLifetimeStartOrEnd()) {
            continue;
        }
        if (auto* step = dyn_cast<GetElementPtrInst>(instruction)) {
            steps.push_back(step);
            size = sole_access_size(*step, size, steps);
        } else if (getLoadStorePointerOperand(instruction) == &pointer &&
                   (isa<LoadInst>(instruction) || instruction->getOperand(0) != &pointer)) {
            const std::uint64_t bytes = pointer.getDataLayout().getTypeStoreSize(getLoadStoreType(instruction));
            const bool fits =
                getLoadStoreAlignment(instruction).value() >= bytes && (size == any_size || size == bytes);
            size = fits ? bytes : 0;
        } else {
            size = 0;
        }
        if (size == 0) {
            break;
        }
    }
    return size;
}

void stretch(GetElementPtrInst& step, unsigned factor) {
    IRBuilder<> builder(&step);
    MapVector<llvm::Value*, APInt> variable;
    APInt constant(64, 0);
    step.collectOffset(step.getDataLayout(), 64, variable, constant);
    llvm::Value* offset = builder.getInt(constant * factor);
    for (const auto& [index, scale] : variable) {
        llvm::Value* wide = builder.CreateSExtOrTrunc(index, builder.getInt64Ty());
        offset = builder.CreateAdd(builder.CreateMul(wide, builder.getInt(scale * factor)), offset);
    }
    step.replaceAllUsesWith(builder.CreatePtrAdd(step.getPointerOperand(), offset));
    step.eraseFromParent();
}

} // namespace

Space space_of(const llvm::Value* pointer) {
    SmallVector<const llvm::Value*> objects;
    getUnderlyingObjects(pointer, objects, nullptr, 0);
    std::optional<Space> space;
    for (const llvm::Value* object : objects) {
        if (!isa<ConstantPointerNull, UndefValue>(object)) {
            space = !space || space == space_of_object(object) ? space_of_object(object) : Space::mixed;
        }
    }
    return space.value_or(Space::mixed);
}

SharedLayout place_shared_variables(Function& thread) {
    SmallVector<GlobalVariable*> variables;
    for (GlobalVariable& variable : thread.getParent()->globals()) {
        if (variable.getAddressSpace() == shared_address_space) {
            variables.push_back(&variable);
            convertUsersOfConstantsToInstructions({&variable}, &thread);
        }
    }
    // Every `extern __shared__` array names the same memory, after all of the others.
    std::ranges::stable_partition(variables, [](GlobalVariable* variable) { return !variable->isDeclaration(); });

    const DataLayout& sizes = thread.getDataLayout();
    const auto in_thread = [&](const Use& use) {
        const auto* user = dyn_cast<Instruction>(use.getUser());
        return user != nullptr && user->getFunction() == &thread;
    };
    IRBuilder<> builder(&*thread.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    SharedLayout layout;
    for (GlobalVariable* variable : variables) {
        if (none_of(variable->uses(), in_thread)) {
            continue;
        }
        std::uint64_t offset = layout.dynamic_offset;
        if (!variable->isDeclaration()) {
            offset = alignTo(layout.static_bytes, variable->getAlign().valueOrOne());
            layout.static_bytes = offset + sizes.getTypeAllocSize(variable->getValueType());
            layout.dynamic_offset = alignTo(layout.static_bytes, 16);
        }
        builder.SetInsertPointPastAllocas(&thread);
        llvm::Value* place = builder.CreatePtrAdd(thread.getArg(parameter::shared), builder.getInt64(offset));
        variable->replaceUsesWithIf(builder.CreateAddrSpaceCast(place, variable->getType()), in_thread);
    }
    return layout;
}

std::uint64_t lane_stride(const AllocaInst& local) {
    if (const MDNode* element = local.getMetadata(element_metadata)) {
        return mdconst::extract<ConstantInt>(element->getOperand(0))->getZExtValue();
    }
    return alignTo(std::max<std::uint64_t>(*local.getAllocationSize(local.getDataLayout()), 1), local.getAlign());
}

void interleave_local_arrays(Function& thread, unsigned lanes) {
    SmallVector<AllocaInst*> locals;
    for (Instruction& instruction : thread.getEntryBlock()) {
        if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
            locals.push_back(local);
        }
    }
    for (AllocaInst* local : locals) {
        SmallVector<GetElementPtrInst*> steps;
        const std::uint64_t size = sole_access_size(*local, any_size, steps);
        if (size == 0 || size > local->getAlign().value()) {
            continue;
        }
        for (GetElementPtrInst* step : steps) {
            stretch(*step, lanes);
        }
        Constant* element = ConstantInt::get(Type::getInt64Ty(thread.getContext()), size);
        local->setMetadata(element_metadata, MDNode::get(thread.getContext(), ConstantAsMetadata::get(element)));
    }
}

} // namespace gputune::cpu
