#pragma once

// A gang visits basic blocks in one fixed order, each with the mask of the lanes that have come to it. Where lanes
// disagree at a branch, it runs the earlier target while the others wait at the later, so they meet again as soon as
// they can. Where they agree it simply branches. This is partial linearisation (Moll and Hack, PLDI 2018).

#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <cmath>

namespace gputune::cpu {

class ControlPlan {
public:
    struct Step {
        llvm::BasicBlock* block = nullptr;
        /// The end of the loop whose header is `block`, where lanes that go round again wait for the rest.
        bool repeats = false;
        /// The later steps at which lanes may be waiting while this one runs.
        llvm::BitVector waiting;
    };

    explicit ControlPlan(llvm::Function& thread);

    /// Recomputes `waiting`.
    void update(llvm::function_ref<bool(const llvm::BasicBlock&)> diverges);

    [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
    [[nodiscard]] unsigned step_of(const llvm::BasicBlock* block) const { return step_of_.lookup(block); }
    /// The step that lanes go to along an edge.
    [[nodiscard]] unsigned target(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
    /// Whether lanes that take this edge may find others waiting there.
    [[nodiscard]] bool joins(const llvm::BasicBlock* from, const llvm::BasicBlock* to) const;
    /// How often the block runs, if each loop goes round 8 times.
    [[nodiscard]] double weight(const llvm::BasicBlock* block) const { return std::pow(8, loops_.getLoopDepth(block)); }

private:
    using Children = llvm::DenseMap<const llvm::BasicBlock*, llvm::SmallVector<llvm::BasicBlock*, 2>>;

    void add_steps(llvm::BasicBlock* block, const Children& children);
    void go_on(llvm::BitVector waiting);

    llvm::DominatorTree dominators_;
    llvm::LoopInfo loops_;
    std::vector<Step> steps_;
    llvm::DenseMap<const llvm::BasicBlock*, unsigned> step_of_;
    llvm::DenseMap<const llvm::BasicBlock*, unsigned> repeat_of_;
};

} // namespace gputune::cpu
