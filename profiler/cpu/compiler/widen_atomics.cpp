#include "profiler/cpu/compiler/gang.hpp"

#include "profiler/cpu/compiler/memory_spaces.hpp"

#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// The operation's identity element. Null if its operands cannot be combined beforehand.
Constant* identity_of(AtomicRMWInst::BinOp operation, Type* type) {
    const unsigned bits = type->getScalarSizeInBits();
    switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
    case AtomicRMWInst::Or:
    case AtomicRMWInst::Xor:
    case AtomicRMWInst::UMax: return Constant::getNullValue(type);
    case AtomicRMWInst::And:
    case AtomicRMWInst::UMin: return Constant::getAllOnesValue(type);
    case AtomicRMWInst::Max: return ConstantInt::get(type, APInt::getSignedMinValue(bits));
    case AtomicRMWInst::Min: return ConstantInt::get(type, APInt::getSignedMaxValue(bits));
    case AtomicRMWInst::FAdd: return ConstantFP::getNegativeZero(type);
    default: return nullptr;
    }
}

llvm::Value* add_later(Gang& gang, const char* service, llvm::Value* addresses, llvm::Value* amounts,
                       llvm::Value* lanes) {
    const std::array arguments{gang.argument(parameter::state), gang.in_memory(addresses), gang.in_memory(amounts),
                               gang.CreateZExt(lanes, gang.getInt64Ty())};
    call_by_name(gang, service, arguments);
    return nullptr;
}

} // namespace

/// Where a whole gang updates one address, its operands are combined in registers and one update is made. Each lane
/// gets the result that it would have had if the lanes had gone in order.
llvm::Value* widen_atomic(Gang& gang, AtomicRMWInst& atomic) {
    const AtomicRMWInst::BinOp operation = atomic.getOperation();
    Constant* identity = identity_of(operation, gang.wide(atomic.getType()));
    llvm::Value* pointer = atomic.getPointerOperand();
    const char* service = waiting_service(atomic);
    if (identity == nullptr || !gang.shapes.of(pointer).uniform()) {
        if (service == nullptr) {
            return gang.lane_by_lane(atomic);
        }
        const std::array operands{gang.vector(pointer), gang.vector(atomic.getValOperand()), gang.bits(gang.mask)};
        return add_later(gang, service, operands[0], operands[1], operands[2]);
    }
    const auto shifted = [&](llvm::Value* values, unsigned by) {
        SmallVector<int> sources;
        for (unsigned lane = 0; lane < gang.lanes; ++lane) {
            sources.push_back(static_cast<int>(lane >= by ? lane - by : gang.lanes));
        }
        return gang.CreateShuffleVector(values, identity, sources);
    };
    const AtomicRMWInst::BinOp joining = operation == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation;
    llvm::Value* running = gang.blend(gang.mask, gang.vector(atomic.getValOperand()), identity);
    for (unsigned by = 1; by < gang.lanes; by *= 2) {
        running = buildAtomicRMWValue(joining, gang, running, shifted(running, by));
    }
    llvm::Value* total = gang.CreateExtractElement(running, gang.lanes - 1);
    if (service != nullptr) {
        return add_later(gang, service, gang.scalar(pointer), total, gang.getTrue());
    }
    Instruction* once = atomic.clone();
    once->setOperand(0, gang.scalar(pointer));
    once->setOperand(1, total);
    gang.Insert(once);
    return buildAtomicRMWValue(operation, gang, gang.CreateVectorSplat(gang.lanes, once), shifted(running, 1));
}

} // namespace gputune::cpu
