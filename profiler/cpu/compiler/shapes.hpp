#pragma once

#include <cmath>
#include <llvm/ADT/BitVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace gputune::cpu {

// A gang visits basic blocks in one fixed order, each with the mask of the lanes that have come to it. Where lanes
// disagree at a branch, it runs the earlier target while the others wait at the later, so they meet again as soon as
// they can. Where they agree it simply branches. This is partial linearisation (Moll and Hack, PLDI 2018).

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

/// How a value differs among a gang's active lanes. The gang is cut into equal runs of lanes, typically the rows of a
/// two-dimensional block, because addresses are regular within a row and not from one to the next.
struct Shape {
    enum class Kind : std::uint8_t {
        unknown, ///< Only during the analysis.
        uniform,
        strided, ///< Within each run, some base plus `stride` times the lane's place in the run.
        varying,
    };

    Kind kind = Kind::unknown;
    std::int64_t stride = 0;
    /// How many low bits of every base are zero.
    unsigned zeros = 0;
    /// False once a 32-bit index has been widened: it may have wrapped around within a run. That can be ignored in an
    /// address, where the lanes before the wrap would be 2^31 elements from those after it, but not in arithmetic.
    bool exact = true;

    bool operator==(const Shape&) const = default;
    [[nodiscard]] bool uniform() const { return kind == Kind::uniform; }
    [[nodiscard]] bool varying() const { return kind == Kind::varying; }
    /// Whether the value is the same throughout each run.
    [[nodiscard]] bool level() const { return !varying() && stride == 0; }
};

class Shapes {
public:
    /// Leaves `plan` updated for the branches that turn out to diverge.
    Shapes(llvm::Function& thread, ControlPlan& plan, unsigned lanes, unsigned run);
    /// Chooses the run length that makes the thread's loads and stores cheapest.
    static Shapes best(llvm::Function& thread, ControlPlan& plan, unsigned lanes);

    [[nodiscard]] Shape of(const llvm::Value* value) const;
    [[nodiscard]] bool diverges(const llvm::BasicBlock& block) const;
    /// Whether it is a load or store whose lanes are far apart, or at places that depend on what they have loaded.
    [[nodiscard]] bool scatters(const llvm::Instruction& instruction) const;
    /// Whether a varying address is clamped, wrapped or split into row and column. Such an address is often consecutive
    /// in most gangs, which only a run-time check can show.
    [[nodiscard]] bool may_be_consecutive(const llvm::Value* pointer) const;
    [[nodiscard]] unsigned lanes() const { return lanes_; }
    [[nodiscard]] unsigned run() const { return run_; }
    [[nodiscard]] unsigned runs() const { return lanes_ / run_; }

private:
    [[nodiscard]] Shape infer(const llvm::Instruction& instruction, const ControlPlan& plan) const;
    [[nodiscard]] Shape infer_strided(const llvm::Instruction& instruction) const;
    [[nodiscard]] Shape infer_with_constant(unsigned opcode, const Shape& left, const llvm::APInt& right) const;
    [[nodiscard]] Shape infer_address(const llvm::Instruction& instruction) const;
    [[nodiscard]] Shape with_zeros(const llvm::Value* value) const;
    [[nodiscard]] Shape strided(std::int64_t stride, unsigned zeros, bool exact) const;
    [[nodiscard]] unsigned lane_bits(const Shape& shape) const;
    [[nodiscard]] double memory_cost(const ControlPlan& plan) const;

    const llvm::DataLayout* sizes_;
    unsigned lanes_;
    unsigned run_;
    llvm::DenseMap<const llvm::Value*, Shape> shapes_;
};

} // namespace gputune::cpu
