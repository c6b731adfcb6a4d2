#include "profiler/cpu/compiler/shapes.hpp"

#include "profiler/cpu/compiler/memory_spaces.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/Support/KnownBits.h>

namespace gputune::cpu {
namespace {

using namespace llvm;
using Kind = Shape::Kind;

constexpr Shape uniform_shape{Kind::uniform};
constexpr Shape varying_shape{Kind::varying};
/// Keeps products of strides from overflowing. Nothing is gained from knowing a larger one.
constexpr std::int64_t largest_stride = 1 << 20;

constexpr std::int64_t widest_record = 32;

Shape meet(const Shape& first, const Shape& second) {
    if (first.kind == Kind::unknown || second.kind == Kind::unknown) {
        return first.kind == Kind::unknown ? second : first;
    }
    if (first.varying() || second.varying() || first.stride != second.stride) {
        return varying_shape;
    }
    return {std::max(first.kind, second.kind), first.stride, std::min(first.zeros, second.zeros),
            first.exact && second.exact};
}

/// Whether each thread needs its own execution, even where all have the same operands.
bool is_per_thread(const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) ||
           (call != nullptr && !call->doesNotAccessMemory() && !call->isInlineAsm());
}

} // namespace

using namespace llvm;

// The order is topological, and keeps together both each loop and all that a block dominates. A gang that skips a
// block then skips every use of its values too, so the vector code needs no repair to its SSA form.
ControlPlan::ControlPlan(Function& thread) : dominators_(thread), loops_(dominators_) {
    Children children;
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&thread)) {
        if (block->isEntryBlock()) {
            continue;
        }
        const BasicBlock* parent = dominators_.getNode(block)->getIDom()->getBlock();
        for (const Loop* left = loops_.getLoopFor(parent); left != nullptr && !left->contains(block);
             left = left->getParentLoop()) {
            parent = left->getHeader();
        }
        children[parent].push_back(block);
    }
    add_steps(&thread.getEntryBlock(), children);
}

void ControlPlan::add_steps(BasicBlock* block, const Children& children) {
    step_of_[block] = steps_.size();
    steps_.push_back({.block = block});
    const Loop* loop = loops_.isLoopHeader(block) ? loops_.getLoopFor(block) : nullptr;
    const auto below = children.lookup(block);
    if (loop != nullptr) {
        for (BasicBlock* child : below) {
            if (loop->contains(child)) {
                add_steps(child, children);
            }
        }
        repeat_of_[block] = steps_.size();
        steps_.push_back({.block = block, .repeats = true});
    }
    for (BasicBlock* child : below) {
        if (loop == nullptr || !loop->contains(child)) {
            add_steps(child, children);
        }
    }
}

unsigned ControlPlan::target(const BasicBlock* from, const BasicBlock* to) const {
    return step_of(to) <= step_of(from) ? repeat_of_.lookup(to) : step_of(to);
}

bool ControlPlan::joins(const BasicBlock* from, const BasicBlock* to) const {
    return steps_[step_of(from)].waiting.test(target(from, to));
}

/// The gang moves to the first of these steps, and the rest go on waiting.
void ControlPlan::go_on(BitVector waiting) {
    if (const int next = waiting.find_first(); next >= 0) {
        steps_[next].waiting |= waiting.reset(next);
    }
}

void ControlPlan::update(function_ref<bool(const BasicBlock&)> diverges) {
    for (Step& step : steps_) {
        step.waiting = BitVector(steps_.size());
    }
    for (bool again = true; std::exchange(again, false);) {
        for (const Step& step : steps_) {
            go_on(step.waiting);
            if (step.repeats) {
                BitVector& at_header = steps_[step_of(step.block)].waiting;
                again |= step.waiting.test(at_header);
                at_header |= step.waiting;
                continue;
            }
            BitVector all = step.waiting;
            for (const BasicBlock* successor : successors(step.block)) {
                all.set(target(step.block, successor));
                if (!diverges(*step.block)) {
                    go_on(std::exchange(all, step.waiting));
                }
            }
            go_on(all);
        }
    }
}

Shapes::Shapes(Function& thread, ControlPlan& plan, unsigned lanes, unsigned run)
    : sizes_(&thread.getDataLayout()), lanes_(lanes), run_(run) {
    shapes_[thread.getArg(parameter::thread)] = strided(1, Log2_32(run), true);
    for (bool changed = true; std::exchange(changed, false);) {
        plan.update([&](const BasicBlock& block) { return diverges(block); });
        for (const ControlPlan::Step& step : plan.steps()) {
            if (step.repeats) {
                continue;
            }
            for (const Instruction& instruction : *step.block) {
                const Shape before = of(&instruction);
                const Shape after = before.varying() ? before : meet(before, infer(instruction, plan));
                changed |= after != before;
                shapes_[&instruction] = after;
            }
        }
    }
}

Shapes Shapes::best(Function& thread, ControlPlan& plan, unsigned lanes) {
    Shapes chosen(thread, plan, lanes, lanes);
    for (unsigned run = lanes / 2; run >= 4; run /= 2) {
        if (Shapes other(thread, plan, lanes, run); other.memory_cost(plan) < chosen.memory_cost(plan)) {
            chosen = std::move(other);
        }
    }
    plan.update([&](const BasicBlock& block) { return chosen.diverges(block); });
    return chosen;
}

/// Roughly the number of instructions that the loads and stores become.
double Shapes::memory_cost(const ControlPlan& plan) const {
    double cost = 0;
    for (const ControlPlan::Step& step : plan.steps()) {
        for (const Instruction& instruction : *step.block) {
            const llvm::Value* pointer = getLoadStorePointerOperand(&instruction);
            if (pointer != nullptr && !step.repeats) {
                const Shape shape = of(pointer);
                const bool scattered = shape.varying() || std::abs(shape.stride) > widest_record;
                cost += (scattered ? lanes_ : shape.uniform() ? 1 : runs()) * plan.weight(step.block);
            }
        }
    }
    return cost;
}

bool Shapes::scatters(const Instruction& instruction) const {
    const llvm::Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr || space_of(pointer) == Space::local) {
        return false;
    }
    return of(pointer).varying() ? !may_be_consecutive(pointer) : std::abs(of(pointer).stride) > widest_record;
}

bool Shapes::may_be_consecutive(const llvm::Value* pointer) const {
    SmallSetVector<const llvm::Value*, 16> sources;
    sources.insert(pointer);
    bool counts_up = false;
    for (std::size_t index = 0; index < sources.size(); ++index) {
        const Shape shape = of(sources[index]);
        counts_up |= shape.stride != 0;
        if (const auto* source = dyn_cast<Instruction>(sources[index]); shape.varying() && source != nullptr) {
            if (source->mayReadFromMemory()) {
                return false;
            }
            sources.insert(source->op_begin(), source->op_end());
        }
    }
    return counts_up;
}

Shape Shapes::of(const llvm::Value* value) const {
    const auto found = shapes_.find(value);
    return found != shapes_.end() ? found->second : isa<Instruction>(value) ? Shape{} : uniform_shape;
}

bool Shapes::diverges(const BasicBlock& block) const {
    const auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    return branch != nullptr && branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1) &&
           of(branch->getCondition()).kind > Kind::uniform;
}

Shape Shapes::with_zeros(const llvm::Value* value) const {
    Shape shape = of(value);
    if (shape.level() && value->getType()->isIntegerTy()) {
        shape.zeros = computeKnownBits(value, *sizes_).countMinTrailingZeros();
    }
    return shape;
}

Shape Shapes::strided(std::int64_t stride, unsigned zeros, bool exact) const {
    if (run_ == 1 || stride == 0) {
        return !exact ? varying_shape : runs() == 1 ? uniform_shape : Shape{Kind::strided};
    }
    return std::abs(stride) > largest_stride ? varying_shape
                                             : Shape{Kind::strided, stride, std::min(zeros, 32U), exact};
}

/// How many low bits hold the lane's part of the value, where the base has none of those set; otherwise 64.
unsigned Shapes::lane_bits(const Shape& shape) const {
    const unsigned bits = shape.stride > 0 ? llvm::bit_width<std::uint64_t>(shape.stride * (run_ - 1)) : 64;
    return bits <= shape.zeros ? bits : 64;
}

Shape Shapes::infer(const Instruction& instruction, const ControlPlan& plan) const {
    if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
        Shape shape;
        for (const Use& incoming : phi->incoming_values()) {
            if (plan.joins(phi->getIncomingBlock(incoming), phi->getParent())) {
                return varying_shape;
            }
            shape = isa<UndefValue>(incoming) ? shape : meet(shape, of(incoming));
        }
        return shape.kind == Kind::unknown ? uniform_shape : shape;
    }
    if (const auto* local = dyn_cast<AllocaInst>(&instruction)) {
        return Shape{Kind::strided, static_cast<std::int64_t>(lane_stride(*local))};
    }
    if (calls(instruction, marker::ballot)) {
        return uniform_shape;
    }
    if (calls(instruction, marker::shuffle)) {
        return of(instruction.getOperand(2)).uniform() ? uniform_shape : varying_shape;
    }
    const auto operands_are = [&](bool (Shape::*test)() const) {
        return all_of(instruction.operands(), [&](const Use& operand) { return (of(operand).*test)(); });
    };
    if (is_per_thread(instruction)) {
        return varying_shape;
    }
    if (operands_are(&Shape::uniform)) {
        return uniform_shape;
    }
    if (operands_are(&Shape::level)) {
        // Floating-point arithmetic is cheaper once for the gang than once for each run.
        const bool by_run = isa<LoadInst>(instruction) || instruction.getType()->isIntOrPtrTy();
        return by_run ? strided(0, 0, true) : varying_shape;
    }
    const bool regular = none_of(instruction.operands(), [&](const Use& operand) { return of(operand).varying(); });
    return regular && instruction.getType()->isIntOrPtrTy() ? infer_strided(instruction) : varying_shape;
}

Shape Shapes::infer_strided(const Instruction& instruction) const {
    const Shape left = with_zeros(instruction.getOperand(0));
    const unsigned opcode = instruction.getOpcode();
    const auto* bitwise = dyn_cast<PossiblyDisjointInst>(&instruction);
    if (opcode == Instruction::Add || opcode == Instruction::Sub || (bitwise != nullptr && bitwise->isDisjoint())) {
        const Shape right = with_zeros(instruction.getOperand(1));
        return strided(left.stride + (opcode == Instruction::Sub ? -right.stride : right.stride),
                       std::min(left.zeros, right.zeros), left.exact && right.exact);
    }
    if (isa<BinaryOperator>(instruction)) {
        const auto* right = dyn_cast<ConstantInt>(instruction.getOperand(1));
        return right != nullptr && right->getBitWidth() <= 64 ? infer_with_constant(opcode, left, right->getValue())
                                                              : varying_shape;
    }
    switch (opcode) {
    case Instruction::GetElementPtr: return infer_address(instruction);
    case Instruction::AddrSpaceCast:
    case Instruction::Freeze: return left;
    case Instruction::Trunc: return instruction.getType()->getIntegerBitWidth() >= 8 ? left : varying_shape;
    case Instruction::SExt:
    case Instruction::ZExt: {
        const unsigned from = instruction.getOperand(0)->getType()->getIntegerBitWidth();
        if (lane_bits(left) < from) {
            return left;
        }
        return from == 32 && instruction.getType()->isIntegerTy(64) ? strided(left.stride, left.zeros, false)
                                                                    : varying_shape;
    }
    case Instruction::Select:
        return left.level() ? meet(of(instruction.getOperand(1)), of(instruction.getOperand(2))) : varying_shape;
    default: return varying_shape;
    }
}

Shape Shapes::infer_with_constant(unsigned opcode, const Shape& left, const APInt& right) const {
    const unsigned bits = left.exact ? lane_bits(left) : 64;
    const unsigned zeros = right.countr_zero();
    const std::uint64_t amount = right.getLimitedValue(64);
    const Shape level = strided(0, 0, true);
    switch (opcode) {
    case Instruction::Mul:
        return right.isSignedIntN(20) ? strided(left.stride * right.getSExtValue(), left.zeros + zeros, left.exact)
                                      : varying_shape;
    case Instruction::Shl:
        return amount < 20 ? strided(left.stride * (1 << amount), left.zeros + amount, left.exact) : varying_shape;
    case Instruction::Xor:
        if (right.isAllOnes()) {
            return strided(-left.stride, 0, left.exact);
        }
        [[fallthrough]];
    case Instruction::Or:
    case Instruction::URem:
        return bits < 64 && zeros >= bits ? strided(left.stride, std::min(left.zeros, zeros), true) : varying_shape;
    case Instruction::And: {
        const std::uint64_t lane_part = maskTrailingOnes<std::uint64_t>(bits) &
                                        maskTrailingZeros<std::uint64_t>(llvm::countr_zero<std::uint64_t>(left.stride));
        const std::uint64_t kept = right.getZExtValue() & lane_part;
        return bits == 64 ? varying_shape : kept == lane_part ? left : kept == 0 ? level : varying_shape;
    }
    case Instruction::UDiv: return bits < 64 && zeros >= bits ? level : varying_shape;
    case Instruction::LShr:
    case Instruction::AShr:
        if (bits >= right.getBitWidth()) {
            return varying_shape;
        }
        if (amount >= bits) {
            return level;
        }
        return left.stride % (1 << amount) == 0 ? strided(left.stride >> amount, left.zeros - amount, true)
                                                : varying_shape;
    default: return varying_shape;
    }
}

Shape Shapes::infer_address(const Instruction& instruction) const {
    Shape sum = of(instruction.getOperand(0));
    for (auto index = gep_type_begin(instruction); index != gep_type_end(instruction); ++index) {
        const Shape shape = of(index.getOperand());
        if (shape.stride != 0) {
            if (!index.getOperand()->getType()->isIntegerTy(64)) {
                return varying_shape;
            }
            sum.stride += shape.stride * static_cast<std::int64_t>(index.getSequentialElementStride(*sizes_));
            sum.exact &= shape.exact;
        }
    }
    return strided(sum.stride, 0, sum.exact);
}

} // namespace gputune::cpu
