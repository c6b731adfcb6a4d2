#include "profiler/cpu/compiler/gang_function.hpp"

#include "profiler/cpu/compiler/gang.hpp"
#include "profiler/cpu/compiler/memory_spaces.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// Follows a ControlPlan. Masks and phis are written as variables, for LLVM to put into SSA form afterwards.
class GangWriter {
public:
    GangWriter(Gang& gang, const ControlPlan& plan) : gang_(gang), plan_(plan), warp_operations_(gang) {
        Type* mask_type = gang.wide(gang.getInt1Ty());
        for (const ControlPlan::Step& step : plan.steps()) {
            if (step.repeats) {
                places_.push_back(places_[plan.step_of(step.block)]);
                places_.back().gate = gang.new_block();
                continue;
            }
            places_.push_back({gang.new_block(), gang.new_block(), gang.variable(mask_type)});
            gang.CreateStore(Constant::getNullValue(mask_type), places_.back().arrived);
            for (PHINode& phi : step.block->phis()) {
                declare(phi);
            }
        }
    }

    void write() {
        gang_.CreateBr(places_.front().body);
        for (unsigned index = 0; index < places_.size(); ++index) {
            write_gate(index);
            if (!plan_.steps()[index].repeats) {
                write_body(index);
            }
        }
    }

private:
    struct Place {
        /// Goes to `body` if any lane has arrived, and otherwise on to where lanes may be waiting.
        BasicBlock* gate;
        BasicBlock* body;
        AllocaInst* arrived;
    };

    void declare(PHINode& phi) {
        const Shape shape = gang_.shapes.of(&phi);
        Lanes& variables = phis_[&phi];
        for (unsigned run = 0; !shape.varying() && run < (shape.uniform() ? 1 : gang_.shapes.runs()); ++run) {
            variables.scalars.push_back(gang_.variable(phi.getType()));
        }
        if (shape.varying() || !shape.exact) {
            variables.vector = gang_.variable(gang_.wide(phi.getType()));
        }
    }

    llvm::Value* read(llvm::Value* variable) {
        return gang_.CreateLoad(cast<AllocaInst>(variable)->getAllocatedType(), variable);
    }

    /// Clearing the variable keeps its old value from being carried round an enclosing loop.
    llvm::Value* take(llvm::Value* variable) {
        llvm::Value* value = read(variable);
        gang_.CreateStore(PoisonValue::get(value->getType()), variable);
        return value;
    }

    void write_gate(unsigned index) {
        const Place& place = places_[index];
        gang_.SetInsertPoint(place.gate);
        if (const int next = plan_.steps()[index].waiting.find_first(); next >= 0) {
            gang_.CreateCondBr(gang_.any(read(place.arrived)), place.body, places_[next].gate);
        } else {
            gang_.CreateBr(place.body);
        }
    }

    void write_body(unsigned index) {
        const ControlPlan::Step& step = plan_.steps()[index];
        const Place& place = places_[index];
        gang_.SetInsertPoint(place.body);
        gang_.mask = step.waiting.none() ? gang_.present : read(place.arrived);
        gang_.CreateStore(Constant::getNullValue(gang_.mask->getType()), place.arrived);
        RecordAccesses records(gang_, *step.block);
        for (Instruction& instruction : *step.block) {
            if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
                Lanes lanes = phis_.lookup(phi);
                for (llvm::Value*& scalar : lanes.scalars) {
                    scalar = take(scalar);
                }
                lanes.vector = lanes.vector != nullptr ? take(lanes.vector) : nullptr;
                gang_.define(phi, lanes);
            } else if (auto* branch = dyn_cast<BranchInst>(&instruction)) {
                write_branch(*branch, step.waiting);
            } else if (instruction.isTerminator()) {
                gang_.CreateRetVoid();
            } else if (!warp_operations_.widen(instruction) && !records.widen(instruction)) {
                widen_instruction(gang_, instruction);
            }
        }
    }

    void write_branch(BranchInst& branch, BitVector waiting) {
        BasicBlock* from = branch.getParent();
        if (gang_.shapes.diverges(*from)) {
            llvm::Value* taken = gang_.CreateFreeze(gang_.vector(branch.getCondition()));
            for (BasicBlock* to : successors(from)) {
                send(from, to,
                     gang_.CreateAnd(to == branch.getSuccessor(0) ? taken : gang_.CreateNot(taken), gang_.mask));
                waiting.set(plan_.target(from, to));
            }
            gang_.CreateBr(places_[waiting.find_first()].gate);
        } else if (branch.isUnconditional() || branch.getSuccessor(0) == branch.getSuccessor(1)) {
            send_all(from, branch.getSuccessor(0), waiting);
        } else {
            const std::array edges{gang_.new_block(), gang_.new_block()};
            gang_.CreateCondBr(gang_.scalar(branch.getCondition()), edges[0], edges[1]);
            for (const unsigned side : {0, 1}) {
                gang_.SetInsertPoint(edges[side]);
                send_all(from, branch.getSuccessor(side), waiting);
            }
        }
    }

    void send_all(BasicBlock* from, BasicBlock* to, BitVector waiting) {
        send(from, to, gang_.mask);
        const unsigned target = plan_.target(from, to);
        const unsigned next = waiting.set(target).find_first();
        gang_.CreateBr(next == target ? places_[next].body : places_[next].gate);
    }

    void send(BasicBlock* from, BasicBlock* to, llvm::Value* leaving) {
        const bool joins = plan_.joins(from, to);
        AllocaInst* arrived = places_[plan_.step_of(to)].arrived;
        gang_.CreateStore(joins ? gang_.CreateOr(read(arrived), leaving) : leaving, arrived);
        for (PHINode& phi : to->phis()) {
            llvm::Value* incoming = phi.getIncomingValueForBlock(from);
            const Lanes variables = phis_.lookup(&phi);
            for (unsigned run = 0; run < variables.scalars.size(); ++run) {
                gang_.CreateStore(gang_.scalar(incoming, run), variables.scalars[run]);
            }
            if (variables.vector != nullptr) {
                llvm::Value* value = gang_.vector(incoming);
                gang_.CreateStore(joins ? gang_.blend(leaving, value, read(variables.vector)) : value,
                                  variables.vector);
            }
        }
    }

    Gang& gang_;
    const ControlPlan& plan_;
    WarpOperations warp_operations_;
    std::vector<Place> places_;
    DenseMap<const PHINode*, Lanes> phis_;
};

void bind_parameters(Gang& gang, Function& thread, Function& function, unsigned threads) {
    for (Argument& argument : thread.args()) {
        gang.define(&argument, {.scalars = {function.getArg(argument.getArgNo())}});
    }
    llvm::Value* first = function.getArg(parameter::thread);
    Lanes ids;
    for (unsigned run = 0; run < gang.shapes.runs(); ++run) {
        ids.scalars.push_back(gang.CreateAdd(first, gang.getInt32(run * gang.shapes.run())));
    }
    Argument* id = thread.getArg(parameter::thread);
    gang.define(id, ids);
    gang.present = threads % gang.lanes == 0
                       ? Constant::getAllOnesValue(gang.wide(gang.getInt1Ty()))
                       : gang.CreateICmpULT(gang.vector(id), ConstantInt::get(gang.wide(id->getType()), threads));
}

} // namespace

Function* make_gang_function(Function& thread, unsigned threads, unsigned lanes, const Target& target) {
    Function* function = Function::Create(thread.getFunctionType(), thread.getLinkage(), "", thread.getParent());
    function->setAttributes(thread.getAttributes());
    {
        ControlPlan plan(thread);
        const Shapes shapes = Shapes::best(thread, plan, lanes);
        Gang gang(*function, shapes, target.vector_bits());
        bind_parameters(gang, thread, *function, threads);
        GangWriter(gang, plan).write();
    }
    function->takeName(&thread);
    thread.eraseFromParent();
    lower_shared_atomics(*function);
    EliminateUnreachableBlocks(*function);
    target.run(*function, "mem2reg,sccp,instsimplify,adce,simplifycfg,lcssa");
    return function;
}

} // namespace gputune::cpu
