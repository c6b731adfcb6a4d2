#pragma once

#include "profiler/cpu/compiler/shapes.hpp"
#include "profiler/cpu/compiler/thread_function.hpp"

#include <deque>

namespace gputune::cpu {

/// The gang function's representation of one value of the thread function.
struct Lanes {
    /// One scalar for a uniform value, or each run's base for a strided one.
    llvm::SmallVector<llvm::Value*, 2> scalars;
    /// Set for a varying or inexact value. A struct becomes a struct of vectors.
    llvm::Value* vector = nullptr;
};

/// Writes the gang function: knows the lanes of each value so far, and which lanes are active.
class Gang : public llvm::IRBuilder<> {
public:
    Gang(llvm::Function& function, const Shapes& analysed, unsigned register_bits);

    const Shapes& shapes;
    const unsigned lanes;
    const unsigned vector_bits;
    /// The active lanes. At least one is always set.
    llvm::Value* mask = nullptr;
    /// The lanes that hold threads, which in a block's last gang may not be all.
    llvm::Value* present = nullptr;

    void define(const llvm::Value* value, Lanes lanes_of_value) { values_[value] = std::move(lanes_of_value); }
    llvm::Value* scalar(llvm::Value* value, unsigned run = 0) const;
    llvm::Value* vector(llvm::Value* value);

    [[nodiscard]] llvm::Type* wide(llvm::Type* type) const;
    /// 0, `step`, 2 * `step` and so on, starting again after `period` lanes.
    [[nodiscard]] llvm::Constant* steps(llvm::Type* type, std::int64_t step, unsigned period) const;
    llvm::Value* slice(llvm::Value* whole, unsigned first, unsigned count);
    llvm::Value* run_of(llvm::Value* whole, unsigned run) { return slice(whole, run * shapes.run(), shapes.run()); }
    llvm::Value* concatenate(llvm::ArrayRef<llvm::Value*> parts);
    /// `chosen` where `where` is set, and `other` elsewhere.
    llvm::Value* blend(llvm::Value* where, llvm::Value* chosen, llvm::Value* other);
    llvm::Value* bits(llvm::Value* flags);
    llvm::Value* any(llvm::Value* flags) { return CreateIsNotNull(bits(flags)); }
    llvm::Value* all(llvm::Value* flags) { return CreateNot(any(CreateNot(flags))); }
    /// Widens the unsigned 32-bit index of a run's first lane, where the last lane's is `span` more.
    llvm::Value* unsigned_base(llvm::Value* first, std::int64_t span);
    [[nodiscard]] bool all_active() const;

    llvm::AllocaInst* variable(llvm::Type* type);
    llvm::Value* in_memory(llvm::Value* value);
    [[nodiscard]] llvm::Value* argument(unsigned index) const { return function_.getArg(index); }
    llvm::BasicBlock* new_block();
    /// The result of whichever branch runs; null if they give none. The first is taken to be the likely one.
    llvm::Value* choose(llvm::Value* condition, llvm::function_ref<llvm::Value*()> likely,
                        llvm::function_ref<llvm::Value*()> unlikely);
    /// Scalarises the instruction over the active lanes: the fallback for anything with no vector form.
    llvm::Value* lane_by_lane(llvm::Instruction& instruction);

private:
    llvm::Value* splat(llvm::Value* value, unsigned count);
    llvm::Value* extract(llvm::Value* whole, llvm::Value* lane, llvm::Type* type);
    llvm::Value* insert(llvm::Value* whole, llvm::Value* part, llvm::Value* lane);
    llvm::Value* each_member(llvm::Type* type, llvm::function_ref<llvm::Value*(unsigned)> member);

    llvm::Function& function_;
    llvm::DenseMap<const llvm::Value*, Lanes> values_;
};

/// Each returns the instruction's vector, or null if the instruction has no value.
llvm::Value* widen_load(Gang& gang, llvm::LoadInst& load);
void widen_store(Gang& gang, llvm::StoreInst& store);
llvm::Value* widen_atomic(Gang& gang, llvm::AtomicRMWInst& atomic);
llvm::Value* widen_call(Gang& gang, llvm::CallInst& call);

/// Loads, or stores `stored` to, the elements of `type` from `first` on for which `active` is set.
llvm::Value* access_consecutive(Gang& gang, llvm::Type* type, llvm::Value* first, llvm::Value* active,
                                llvm::Value* stored);

/// Where each lane loads or stores all members of the next record, such as a float4, the gang moves all of the records
/// as whole vectors, and sorts their members in registers.
class RecordAccesses {
public:
    RecordAccesses(Gang& gang, llvm::BasicBlock& block);
    /// Returns false if the instruction is not part of such an access.
    bool widen(llvm::Instruction& instruction);

private:
    struct Record {
        llvm::SmallVector<llvm::Instruction*> members;
        llvm::Instruction* last = nullptr;
        llvm::SmallVector<llvm::Value*> runs;
    };

    Gang& gang_;
    std::deque<Record> records_;
    llvm::DenseMap<const llvm::Instruction*, Record*> record_of_;
};

/// Barriers, shuffles and votes.
class WarpOperations {
public:
    explicit WarpOperations(Gang& gang);
    /// Returns false if the instruction is not a warp operation.
    bool widen(llvm::Instruction& instruction);

private:
    void check_arrival(llvm::AllocaInst* absent, llvm::Value* expected, const char* complaint);
    llvm::Value* named_lanes(llvm::Value* members);
    llvm::Value* permute(llvm::Value* values, llvm::Value* sources);

    Gang& gang_;
    llvm::AllocaInst* missed_barrier_;
    llvm::AllocaInst* missed_warp_function_;
};

/// Any instruction but a phi, a terminator or a warp operation.
void widen_instruction(Gang& gang, llvm::Instruction& instruction);

} // namespace gputune::cpu
