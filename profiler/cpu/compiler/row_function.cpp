#include "profiler/cpu/compiler/gang_function.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// Each gang is a coroutine. In a round, every gang of the block runs until it reaches a barrier or ends, and records
/// its resume point. So a barrier is a store and a jump, under any control flow.
class RowWriter {
public:
    RowWriter(Function& function, unsigned threads, unsigned lanes)
        : function_(function), builder_(function.getContext()), lanes_(lanes), gangs_(divideCeil(threads, lanes)) {}

    std::uint64_t write() {
        find_stops();
        start_ = &function_.getEntryBlock();
        SmallVector<Instruction*> body(make_pointer_range(instructions(function_)));
        write_loop_heads();
        hoist_block_invariants();
        for (Instruction* instruction : body) {
            if (auto* local = dyn_cast<AllocaInst>(instruction)) {
                local->replaceAllUsesWith(reserve(*local->getAllocationSize(sizes()), local->getAlign()));
                local->eraseFromParent();
            } else if (instruction->getParent() != next_block_ && outlives_a_stop(*instruction)) {
                keep_in_frame(*instruction);
            }
        }
        write_turns();
        // Gangs that never stop can share one frame. For others, an odd stride in cache lines avoids set conflicts.
        const std::uint64_t stride = alignTo(frame_bytes_, 64) | 64U;
        frame_offset_->setOperand(1, builder_.getInt64(stops_.empty() ? 0 : stride));
        return stride * (stops_.empty() ? 1 : gangs_);
    }

private:
    struct Stop {
        BasicBlock* before;
        BasicBlock* after;
        bool yields;
    };

    /// A gang's state: 0 at the start, then a stop's number, negated at a yield.
    [[nodiscard]] int ended() const { return static_cast<int>(stops_.size()) + 1; }
    [[nodiscard]] const DataLayout& sizes() const { return function_.getDataLayout(); }
    BasicBlock* new_block() { return BasicBlock::Create(function_.getContext(), "", &function_); }
    llvm::Value* read(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }
    void set(llvm::Value* variable, int value) { builder_.CreateStore(builder_.getInt32(value), variable); }

    llvm::Value* add_to(AllocaInst* variable, int amount) {
        llvm::Value* sum = builder_.CreateNSWAdd(read(variable), builder_.getInt32(amount));
        builder_.CreateStore(sum, variable);
        return sum;
    }

    void find_stops() {
        for (Instruction* instruction : SmallVector<Instruction*>(make_pointer_range(instructions(function_)))) {
            const bool yields = calls(*instruction, marker::yield);
            if (!yields && !calls(*instruction, marker::barrier)) {
                continue;
            }
            if (gangs_ > 1) {
                BasicBlock* before = instruction->getParent();
                stops_.push_back({before, before->splitBasicBlock(instruction), yields});
                resumed_.insert(stops_.back().after);
            }
            instruction->eraseFromParent();
        }
    }

    /// Gangs that always ran in order would hide a missing barrier wherever threads read what earlier ones wrote. So
    /// every eighth block runs its gangs backwards, and such a kernel fails verification as it may on a GPU.
    llvm::Value* in_some_order(llvm::Value* turn) {
        if (function_.getArg(parameter::shared)->use_empty()) {
            return turn;
        }
        llvm::Value* backwards = builder_.CreateIsNull(builder_.CreateAnd(read(block_), 7));
        return builder_.CreateSelect(backwards, builder_.CreateSub(builder_.getInt32(gangs_ - 1), turn), turn);
    }

    void write_loop_heads() {
        builder_.SetInsertPoint(BasicBlock::Create(function_.getContext(), "", &function_, start_));
        for (AllocaInst** variable : {&block_, &gang_, &running_, &yielded_, &only_yielded_}) {
            *variable = builder_.CreateAlloca(builder_.getInt32Ty());
        }
        AllocaInst* states = builder_.CreateAlloca(builder_.getInt32Ty(), builder_.getInt32(gangs_));
        StoreInst* first = builder_.CreateStore(function_.getArg(parameter::block_x), block_);
        next_block_ = new_block();
        next_gang_ = new_block();
        builder_.CreateBr(next_block_);

        builder_.SetInsertPoint(next_block_);
        function_.getArg(parameter::block_x)->replaceUsesWithIf(read(block_), [&](Use& use) {
            return use.getUser() != first;
        });
        builder_.CreateMemSet(states, builder_.getInt8(0), stops_.empty() ? 0 : gangs_ * sizeof(int), Align(4));
        set(gang_, 0);
        set(running_, static_cast<int>(gangs_));
        set(yielded_, 0);
        set(only_yielded_, 0);
        builder_.CreateBr(next_gang_);

        builder_.SetInsertPoint(next_gang_);
        llvm::Value* gang = read(gang_);
        function_.getArg(parameter::thread)
            ->replaceAllUsesWith(builder_.CreateMul(in_some_order(gang), builder_.getInt32(lanes_), "", true, true));
        llvm::Value* index = builder_.CreateZExt(gang, builder_.getInt64Ty());
        state_ = builder_.CreateInBoundsGEP(builder_.getInt32Ty(), states, index);
        frame_offset_ = builder_.Insert(BinaryOperator::CreateNUWMul(index, builder_.getInt64(0)));
        frame_ = builder_.CreateInBoundsPtrAdd(function_.getArg(parameter::frame), frame_offset_);
        builder_.CreateBr(start_);
    }

    /// Values that are the same for all of a block's gangs are computed once, and not saved per gang.
    void hoist_block_invariants() {
        const auto known = [&](const llvm::Value* value) {
            const auto* instruction = dyn_cast<Instruction>(value);
            return instruction == nullptr || instruction->getParent() == next_block_;
        };
        for (BasicBlock* block : ReversePostOrderTraversal<BasicBlock*>(start_)) {
            for (Instruction& instruction : make_early_inc_range(*block)) {
                const bool fixed =
                    !instruction.mayReadFromMemory() || instruction.hasMetadata(LLVMContext::MD_invariant_load);
                if (fixed && !instruction.getType()->isVectorTy() && all_of(instruction.operands(), known) &&
                    isSafeToSpeculativelyExecute(&instruction)) {
                    instruction.dropUBImplyingAttrsAndUnknownMetadata({LLVMContext::MD_invariant_load});
                    instruction.moveBefore(next_block_->getTerminator());
                }
            }
        }
    }

    static BasicBlock* block_of(const Use& use) {
        auto* user = cast<Instruction>(use.getUser());
        const auto* phi = dyn_cast<PHINode>(user);
        return phi != nullptr ? phi->getIncomingBlock(use) : user->getParent();
    }

    [[nodiscard]] bool crosses_a_stop(const Use& use) const {
        const BasicBlock* home = cast<Instruction>(use.get())->getParent();
        SmallSetVector<const BasicBlock*, 16> live;
        live.insert(block_of(use));
        for (std::size_t index = 0; index < live.size(); ++index) {
            if (live[index] == home) {
                continue;
            }
            if (resumed_.contains(live[index])) {
                return true;
            }
            live.insert(pred_begin(live[index]), pred_end(live[index]));
        }
        return false;
    }

    [[nodiscard]] bool outlives_a_stop(const Instruction& value) const {
        return !stops_.empty() && any_of(value.uses(), [&](const Use& use) { return crosses_a_stop(use); });
    }

    llvm::Value* reserve(std::uint64_t bytes, Align alignment) {
        const std::uint64_t offset = alignTo(frame_bytes_, alignment);
        frame_bytes_ = offset + bytes;
        return IRBuilder<>(next_gang_->getTerminator()).CreateInBoundsPtrAdd(frame_, builder_.getInt64(offset));
    }

    void keep_in_frame(Instruction& value) {
        Type* type = value.getType();
        const Align alignment = std::min(sizes().getABITypeAlign(type), Align(64));
        llvm::Value* slot = reserve(sizes().getTypeAllocSize(type), alignment);
        DenseMap<Instruction*, llvm::Value*> loaded_before;
        for (Use& use : make_early_inc_range(value.uses())) {
            if (crosses_a_stop(use)) {
                auto* user = cast<Instruction>(use.getUser());
                Instruction* place = isa<PHINode>(user) ? block_of(use)->getTerminator() : user;
                llvm::Value*& loaded = loaded_before[place];
                loaded = loaded != nullptr ? loaded : IRBuilder<>(place).CreateAlignedLoad(type, slot, alignment);
                use = loaded;
            }
        }
        builder_.SetInsertPoint(*value.getInsertionPointAfterDef());
        builder_.CreateAlignedStore(&value, slot, alignment);
    }

    void write_turns() {
        BasicBlock* turn_over = new_block();
        for (BasicBlock& block : function_) {
            if (Instruction* last = block.getTerminator(); isa_and_present<ReturnInst>(last)) {
                last->eraseFromParent();
                builder_.SetInsertPoint(&block);
                set(state_, ended());
                add_to(running_, -1);
                builder_.CreateBr(turn_over);
            }
        }
        if (!stops_.empty()) {
            write_dispatch(turn_over);
        }

        BasicBlock* round_over = new_block();
        BasicBlock* block_over = new_block();
        BasicBlock* row_over = new_block();
        builder_.SetInsertPoint(turn_over);
        builder_.CreateCondBr(builder_.CreateICmpULT(add_to(gang_, 1), builder_.getInt32(gangs_)), next_gang_,
                              round_over);

        builder_.SetInsertPoint(round_over);
        set(gang_, 0);
        builder_.CreateStore(read(yielded_), only_yielded_);
        set(yielded_, 0);
        builder_.CreateCondBr(stops_.empty() ? builder_.getTrue() : builder_.CreateIsNull(read(running_)), block_over,
                              next_gang_);

        builder_.SetInsertPoint(block_over);
        builder_.CreateCondBr(builder_.CreateICmpULT(add_to(block_, 1), function_.getArg(parameter::end_x)),
                              next_block_, row_over);
        builder_.SetInsertPoint(row_over);
        builder_.CreateRetVoid();
    }

    void write_dispatch(BasicBlock* turn_over) {
        next_gang_->getTerminator()->eraseFromParent();
        builder_.SetInsertPoint(next_gang_);
        llvm::Value* state = builder_.CreateLoad(builder_.getInt32Ty(), state_);
        // A gang that has only yielded has not reached the barrier, so the gangs that have reached it must wait.
        llvm::Value* held =
            builder_.CreateAnd(builder_.CreateIsNotNull(read(only_yielded_)), builder_.CreateIsNotNeg(state));
        SwitchInst* dispatch =
            builder_.CreateSwitch(builder_.CreateSelect(held, builder_.getInt32(ended()), state), turn_over);
        dispatch->addCase(builder_.getInt32(0), start_);
        int number = 0;
        for (const Stop& stop : stops_) {
            const int code = stop.yields ? -++number : ++number;
            dispatch->addCase(builder_.getInt32(code), stop.after);
            builder_.SetInsertPoint(stop.before->getTerminator());
            set(state_, code);
            if (stop.yields) {
                set(yielded_, 1);
            }
            stop.before->getTerminator()->setSuccessor(0, turn_over);
        }
    }

    Function& function_;
    IRBuilder<> builder_;
    unsigned lanes_;
    unsigned gangs_;
    std::vector<Stop> stops_;
    SmallPtrSet<const BasicBlock*, 16> resumed_;
    BasicBlock* start_ = nullptr;
    BasicBlock* next_block_ = nullptr;
    BasicBlock* next_gang_ = nullptr;
    AllocaInst* block_ = nullptr;
    AllocaInst* gang_ = nullptr;
    AllocaInst* running_ = nullptr;
    AllocaInst* yielded_ = nullptr;
    AllocaInst* only_yielded_ = nullptr;
    llvm::Value* state_ = nullptr;
    llvm::Value* frame_ = nullptr;
    Instruction* frame_offset_ = nullptr;
    std::uint64_t frame_bytes_ = 0;
};

} // namespace

Row make_row_function(Function& gang, unsigned threads, unsigned lanes) {
    const std::uint64_t frame_bytes = RowWriter(gang, threads, lanes).write();

    FunctionType* type = FunctionType::get(gang.getReturnType(), gang.getFunctionType()->params().drop_back(), false);
    Function* row = Function::Create(type, gang.getLinkage(), "", gang.getParent());
    row->splice(row->end(), &gang);
    for (Argument& argument : row->args()) {
        gang.getArg(argument.getArgNo())->replaceAllUsesWith(&argument);
        row->addParamAttrs(argument.getArgNo(),
                           AttrBuilder(row->getContext(), gang.getAttributes().getParamAttrs(argument.getArgNo())));
    }
    // NoAlias holds only now that every barrier is lowered, and no other function touches this memory.
    row->addParamAttr(parameter::shared, Attribute::NoAlias);
    row->addParamAttr(parameter::frame, Attribute::NoAlias);
    row->setDoesNotThrow();
    row->takeName(&gang);
    gang.eraseFromParent();
    return {row, frame_bytes};
}

} // namespace gputune::cpu
