#include "profiler/cpu/compiler/gang.hpp"

namespace gputune::cpu {
namespace {

using namespace llvm;

/// Up to this many elements apart, as the members of a float4 are, whole vectors beat gathers and scatters.
constexpr std::int64_t widest_gap = 4;

/// A buffer's alignment is only that of its size.
constexpr Align unaligned{};

/// Loads and stores share their choice of method. `stored` is null for a load.
class Access {
public:
    Access(Gang& gang, Instruction& instruction)
        : gang_(gang), instruction_(instruction), pointer_(getLoadStorePointerOperand(&instruction)),
          type_(getLoadStoreType(&instruction)), size_(instruction.getDataLayout().getTypeStoreSize(type_)) {}

    llvm::Value* emit() {
        if (type_->isAggregateType() || type_->isIntegerTy(1) || !isPowerOf2_64(size_) || size_ > 8 ||
            instruction_.isAtomic()) {
            return gang_.lane_by_lane(instruction_);
        }
        if (isa<StoreInst>(instruction_)) {
            stored_ = gang_.vector(instruction_.getOperand(0));
        }
        const Shape shape = gang_.shapes.of(pointer_);
        const std::int64_t gap = shape.stride / size_;
        if (shape.varying() && piece() >= 4 && gang_.shapes.may_be_consecutive(pointer_)) {
            return consecutive_or_scattered();
        }
        if (shape.varying() || shape.stride % size_ != 0 || gap == 0 || gap < -1 || gap > widest_gap) {
            return scattered();
        }
        SmallVector<llvm::Value*> runs;
        for (unsigned run = 0; run < gang_.shapes.runs(); ++run) {
            llvm::Value* active = gang_.run_of(gang_.mask, run);
            runs.push_back(spaced(gang_.scalar(pointer_, run), gap, active,
                                  stored_ != nullptr ? gang_.run_of(stored_, run) : nullptr));
        }
        return stored_ != nullptr ? nullptr : gang_.concatenate(runs);
    }

private:
    llvm::Value* consecutive(llvm::Value* first, llvm::Value* active, llvm::Value* stored) {
        return access_consecutive(gang_, type_, first, active, stored);
    }

    llvm::Value* spaced(llvm::Value* first, std::int64_t gap, llvm::Value* active, llvm::Value* stored) {
        if (gap == 1) {
            return consecutive(first, active, stored);
        }
        const int count = static_cast<int>(gang_.shapes.run());
        SmallVector<int> places(count);
        SmallVector<int> owners(count * std::abs(gap), count);
        for (int lane = 0; lane < count; ++lane) {
            places[lane] = gap < 0 ? count - 1 - lane : lane * static_cast<int>(gap);
            owners[places[lane]] = lane;
        }
        const auto spread = [&](llvm::Value* lanes, Constant* between) {
            return gang_.CreateShuffleVector(lanes, between, owners);
        };
        llvm::Value* lowest = gang_.CreateConstGEP1_64(type_, first, -places[0]);
        llvm::Value* wanted = spread(active, Constant::getNullValue(active->getType()));
        llvm::Value* loaded = consecutive(
            lowest, wanted, stored != nullptr ? spread(stored, PoisonValue::get(stored->getType())) : nullptr);
        return loaded != nullptr ? gang_.CreateShuffleVector(loaded, places) : nullptr;
    }

    /// How many lanes are tested together. Longer runs would more often straddle two rows.
    [[nodiscard]] unsigned piece() const { return std::min(gang_.shapes.run(), 16U); }

    llvm::Value* consecutive_or_scattered() {
        // The address is a base, which is the same throughout a run, plus one index times a scale.
        llvm::Value* index = pointer_;
        std::int64_t step = size_;
        auto* address = dyn_cast<GetElementPtrInst>(pointer_);
        const auto irregular = [&](const Use& operand) { return !gang_.shapes.of(operand).level(); };
        const bool indexed =
            address != nullptr && count_if(address->operands(), irregular) == 1 &&
            irregular(*std::prev(address->op_end())) && address->getResultElementType()->isSingleValueType() &&
            static_cast<std::int64_t>(address->getDataLayout().getTypeAllocSize(address->getResultElementType())) ==
                size_;
        if (indexed) {
            index = *std::prev(address->op_end());
            step = 1;
        }
        // Comparing the 32-bit index takes half the registers that comparing addresses does.
        auto* widened = isa<SExtInst, ZExtInst>(index) ? cast<CastInst>(index) : nullptr;
        const bool narrow = widened != nullptr && widened->getSrcTy()->isIntegerTy(32);
        llvm::Value* indices = gang_.vector(narrow ? widened->getOperand(0) : index);
        indices = gang_.CreateFreeze(indexed ? indices : gang_.CreatePtrToInt(indices, gang_.wide(gang_.getInt64Ty())));

        SmallVector<int> leaders;
        for (unsigned lane = 0; lane < gang_.lanes; ++lane) {
            leaders.push_back(static_cast<int>(lane - lane % piece()));
        }
        llvm::Value* expected = gang_.CreateAdd(gang_.CreateShuffleVector(indices, leaders),
                                                gang_.steps(indices->getType()->getScalarType(), step, piece()));
        llvm::Value* astray = gang_.CreateAnd(gang_.CreateICmpNE(indices, expected), gang_.mask);
        const auto first_address = [&](unsigned lane) -> llvm::Value* {
            llvm::Value* first = gang_.CreateExtractElement(indices, lane);
            if (!indexed) {
                return gang_.CreateIntToPtr(first, pointer_->getType());
            }
            SmallVector<llvm::Value*> operands;
            for (llvm::Value* operand : drop_end(address->operands())) {
                operands.push_back(gang_.scalar(operand, lane / gang_.shapes.run()));
            }
            const bool is_unsigned = narrow && isa<ZExtInst>(widened) && !widened->hasNonNeg();
            operands.push_back(is_unsigned ? gang_.unsigned_base(first, piece() - 1)
                                           : gang_.CreateSExt(first, gang_.getInt64Ty()));
            return gang_.CreateGEP(address->getSourceElementType(), operands.front(), ArrayRef(operands).drop_front());
        };
        return gang_.choose(
            gang_.CreateNot(gang_.any(astray)),
            [&] {
                SmallVector<llvm::Value*> pieces;
                for (unsigned lane = 0; lane < gang_.lanes; lane += piece()) {
                    llvm::Value* first = first_address(lane);
                    llvm::Value* active = gang_.slice(gang_.mask, lane, piece());
                    pieces.push_back(
                        consecutive(first, active, stored_ != nullptr ? gang_.slice(stored_, lane, piece()) : nullptr));
                }
                return stored_ != nullptr ? nullptr : gang_.concatenate(pieces);
            },
            [&] { return scattered(); });
    }

    llvm::Value* scattered() {
        const bool has_instruction = size_ >= 4 && (stored_ == nullptr || gang_.vector_bits == 512);
        if (!has_instruction) {
            return gang_.lane_by_lane(instruction_);
        }
        if (stored_ != nullptr) {
            gang_.CreateMaskedScatter(stored_, gang_.vector(pointer_), unaligned, gang_.mask);
            return nullptr;
        }
        Type* type = gang_.wide(type_);
        return gang_.CreateMaskedGather(type, gang_.vector(pointer_), unaligned, gang_.mask,
                                        Constant::getNullValue(type));
    }

    Gang& gang_;
    Instruction& instruction_;
    llvm::Value* pointer_;
    Type* type_;
    std::int64_t size_;
    llvm::Value* stored_ = nullptr;
};

} // namespace

llvm::Value* access_consecutive(Gang& gang, Type* type, llvm::Value* first, llvm::Value* active, llvm::Value* stored) {
    auto* whole = VectorType::get(type, cast<VectorType>(active->getType()));
    const auto all = [&]() -> llvm::Value* {
        if (stored == nullptr) {
            return gang.CreateAlignedLoad(whole, first, unaligned);
        }
        gang.CreateAlignedStore(stored, first, unaligned);
        return nullptr;
    };
    const auto some = [&]() -> llvm::Value* {
        if (stored == nullptr) {
            return gang.CreateMaskedLoad(whole, first, unaligned, active, Constant::getNullValue(whole));
        }
        gang.CreateMaskedStore(stored, first, unaligned, active);
        return nullptr;
    };
    // AVX2's masked stores are slow on AMD's processors, and it has no masked access at all to narrow elements.
    const bool costly = gang.vector_bits < 512 && (stored != nullptr || type->getScalarSizeInBits() < 32);
    return costly && !isa<Constant>(active) ? gang.choose(gang.all(active), all, some) : some();
}

llvm::Value* widen_load(Gang& gang, LoadInst& load) {
    return Access(gang, load).emit();
}

void widen_store(Gang& gang, StoreInst& store) {
    llvm::Value* value = store.getValueOperand();
    const Shape place = gang.shapes.of(store.getPointerOperand());
    if (place.uniform() && gang.shapes.of(value).uniform()) {
        Instruction* copy = store.clone();
        copy->setOperand(0, gang.scalar(value));
        copy->setOperand(1, gang.scalar(store.getPointerOperand()));
        gang.Insert(copy);
    } else if (place.level()) {
        gang.lane_by_lane(store);
    } else {
        Access(gang, store).emit();
    }
}

} // namespace gputune::cpu
