#include "profiler/cpu/compiler/memory_spaces.hpp"

#include "profiler/cpu/kernel_abi.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

constexpr const char* may_wait_metadata = "gputune.may_wait";

const char* adding_service(const Instruction& instruction) {
    const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
    if (update == nullptr ||
        (update->getOperation() != AtomicRMWInst::Add && update->getOperation() != AtomicRMWInst::FAdd)) {
        return nullptr;
    }
    const Type* type = update->getType();
    return type->isIntegerTy(32)   ? add_32_service
           : type->isIntegerTy(64) ? add_64_service
           : type->isFloatTy()     ? add_float_service
           : type->isDoubleTy()    ? add_double_service
                                   : nullptr;
}

/// Whether `pointer` and its offsets are used only as targets of atomic additions. Collects those additions.
bool is_only_added_to(llvm::Value& pointer, SmallSetVector<Instruction*, 8>& additions) {
    SmallSetVector<llvm::Value*, 16> derived;
    derived.insert(&pointer);
    for (std::size_t index = 0; index < derived.size(); ++index) {
        for (User* user : derived[index]->users()) {
            auto* instruction = cast<Instruction>(user);
            if (isa<GetElementPtrInst>(user)) {
                derived.insert(user);
            } else if (adding_service(*instruction) != nullptr && user->use_empty()) {
                additions.insert(instruction);
            } else if (!isa<ICmpInst>(user)) {
                return false;
            }
        }
    }
    return all_of(additions, [&](const Instruction* each) { return each->getType() == additions.front()->getType(); });
}

/// A thread can read the sums only through a pointer, and all threads run the same code. So it is enough that the
/// kernel uses this pointer for nothing else; the runtime checks that the buffer was not passed twice.
void mark_unseen_additions(Function& thread) {
    DenseMap<std::int64_t, SmallVector<LoadInst*, 1>> pointers;
    for (Instruction& instruction : instructions(thread)) {
        const bool makes_pointer = isa<LoadInst, IntToPtrInst>(instruction) && instruction.getType()->isPointerTy();
        if (makes_pointer && !isa<Argument>(getUnderlyingObject(instruction.getOperand(0), 0))) {
            return;
        }
        for (const llvm::Value* operand : instruction.operands()) {
            if (!operand->getType()->isPointerTy() || isa<GetElementPtrInst>(instruction) ||
                getUnderlyingObject(operand, 0) != thread.getArg(parameter::arguments)) {
                continue;
            }
            auto* load = dyn_cast<LoadInst>(&instruction);
            std::int64_t offset = 0;
            const bool fixed = isa<Argument>(GetPointerBaseWithConstantOffset(operand, offset, thread.getDataLayout()));
            if (load == nullptr || (!fixed && load->getType()->isPointerTy())) {
                return;
            }
            if (load->getType()->isPointerTy()) {
                pointers[offset].push_back(load);
            }
        }
    }
    for (const auto& [offset, loads] : pointers) {
        SmallSetVector<Instruction*, 8> additions;
        if (all_of(loads, [&](LoadInst* load) { return is_only_added_to(*load, additions); })) {
            for (Instruction* addition : additions) {
                addition->setMetadata(may_wait_metadata, MDNode::get(thread.getContext(), {}));
            }
        }
    }
}

} // namespace

void mark_cheap_atomics(Function& thread) {
    for (Instruction& instruction : instructions(thread)) {
        if (!isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) ||
            space_of(instruction.getOperand(0)) != Space::shared) {
            continue;
        }
        if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
            update->setSyncScopeID(SyncScope::SingleThread);
        } else {
            cast<AtomicCmpXchgInst>(instruction).setSyncScopeID(SyncScope::SingleThread);
        }
    }
    mark_unseen_additions(thread);
}

const char* waiting_service(const AtomicRMWInst& atomic) {
    return atomic.hasMetadata(may_wait_metadata) ? adding_service(atomic) : nullptr;
}

void lower_shared_atomics(Function& gang) {
    for (Instruction& instruction : make_early_inc_range(instructions(gang))) {
        if (getAtomicSyncScopeID(&instruction) != SyncScope::SingleThread) {
            continue;
        }
        if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
            lowerAtomicRMWInst(update);
        } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
            lowerAtomicCmpXchgInst(swap);
        }
    }
}

} // namespace gputune::cpu
