#include "profiler/cpu/compiler/gang.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace gputune::cpu {

using namespace llvm;

namespace {

constexpr std::int64_t most_members = 8;

struct Member {
    Instruction* access;
    const llvm::Value* base;
    std::int64_t offset;
    std::int64_t size;
};

std::optional<Member> as_member(Instruction& instruction) {
    const llvm::Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr || instruction.isVolatile() || instruction.isAtomic()) {
        return std::nullopt;
    }
    const std::int64_t bits = getLoadStoreType(&instruction)->getScalarSizeInBits();
    if (bits < 8 || bits > 64 || !isPowerOf2_64(bits) || getLoadStoreType(&instruction)->isVectorTy()) {
        return std::nullopt;
    }
    APInt offset(64, 0);
    const llvm::Value* base = pointer->stripAndAccumulateConstantOffsets(instruction.getDataLayout(), offset, true);
    return Member{&instruction, base, offset.getSExtValue(), bits / 8};
}

} // namespace

RecordAccesses::RecordAccesses(Gang& gang, BasicBlock& block) : gang_(gang) {
    // Loads may pass other loads, but nothing may pass a store.
    SmallVector<Member> open;
    for (Instruction& instruction : block) {
        if (!instruction.mayReadOrWriteMemory()) {
            continue;
        }
        const std::optional<Member> member = as_member(instruction);
        const auto alike = [&](const Member& other) {
            return member && other.base == member->base && other.size == member->size &&
                   other.access->getOpcode() == instruction.getOpcode();
        };
        erase_if(open, [&](const Member& other) {
            return (instruction.mayWriteToMemory() || isa<StoreInst>(other.access)) && !alike(other);
        });
        if (!member) {
            continue;
        }
        erase_if(open, [&](const Member& other) { return alike(other) && other.offset == member->offset; });
        open.push_back(*member);

        const Shape shape = gang.shapes.of(getLoadStorePointerOperand(&instruction));
        const std::int64_t count =
            shape.varying() || shape.stride % member->size != 0 ? 0 : shape.stride / member->size;
        SmallVector<Member> members(make_filter_range(open, alike));
        sort(members, [](const Member& left, const Member& right) { return left.offset < right.offset; });
        const bool whole = count >= 2 && count <= most_members && std::ssize(members) == count &&
                           all_of(enumerate(members), [&](const auto& each) {
                               return each.value().offset ==
                                      members[0].offset + static_cast<std::int64_t>(each.index()) * member->size;
                           });
        if (whole) {
            Record& record = records_.emplace_back(Record{.last = &instruction});
            for (const Member& each : members) {
                record.members.push_back(each.access);
                record_of_[each.access] = &record;
            }
            erase_if(open, alike);
        }
    }
}

bool RecordAccesses::widen(Instruction& instruction) {
    Record* record = record_of_.lookup(&instruction);
    if (record == nullptr) {
        return false;
    }
    const bool loads = isa<LoadInst>(instruction);
    const unsigned count = record->members.size();
    const unsigned place = find(record->members, &instruction) - record->members.begin();
    const unsigned length = gang_.shapes.run();
    Type* word = gang_.getIntNTy(getLoadStoreType(&instruction)->getScalarSizeInBits());
    if (loads ? record->runs.empty() : &instruction == record->last) {
        for (unsigned run = 0; run < gang_.shapes.runs(); ++run) {
            llvm::Value* stored = nullptr;
            if (!loads) {
                SmallVector<llvm::Value*> parts;
                for (Instruction* member : record->members) {
                    parts.push_back(
                        gang_.run_of(gang_.CreateBitCast(gang_.vector(member->getOperand(0)), gang_.wide(word)), run));
                }
                stored = gang_.CreateShuffleVector(gang_.concatenate(parts), createInterleaveMask(length, count));
            }
            llvm::Value* own = gang_.scalar(getLoadStorePointerOperand(&instruction), run);
            llvm::Value* first = gang_.CreateGEP(word, own, gang_.getInt64(-std::int64_t{place}));
            const auto move = [&](llvm::Value* active) {
                return access_consecutive(
                    gang_, word, first, gang_.CreateShuffleVector(active, createReplicatedMask(count, length)), stored);
            };
            // Repeating each flag of the mask costs as much as the rest, and is seldom needed.
            llvm::Value* active = gang_.run_of(gang_.mask, run);
            record->runs.push_back(gang_.choose(
                gang_.all(active), [&] { return move(Constant::getAllOnesValue(active->getType())); },
                [&] { return move(active); }));
        }
    }
    if (loads) {
        SmallVector<llvm::Value*> parts;
        for (llvm::Value* run : record->runs) {
            parts.push_back(gang_.CreateShuffleVector(run, createStrideMask(place, count, length)));
        }
        gang_.define(&instruction,
                     {.vector = gang_.CreateBitCast(gang_.concatenate(parts), gang_.wide(instruction.getType()))});
    }
    return true;
}

} // namespace gputune::cpu
