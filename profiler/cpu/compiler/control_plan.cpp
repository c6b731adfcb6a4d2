#include "profiler/cpu/compiler/control_plan.hpp"

#include <llvm/ADT/PostOrderIterator.h>

namespace gputune::cpu {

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

} // namespace gputune::cpu
