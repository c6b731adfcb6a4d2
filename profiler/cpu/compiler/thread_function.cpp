#include "profiler/cpu/compiler/thread_function.hpp"

#include "profiler/cpu/kernel_abi.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

LoadInst* load_invariant(IRBuilder<>& builder, Type* type, llvm::Value* base, std::size_t offset) {
    LoadInst* load = builder.CreateLoad(type, builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset));
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
    return load;
}

void limit_parameter(Function& function, unsigned index, std::uint64_t end) {
    function.addParamAttr(
        index, Attribute::get(function.getContext(), Attribute::Range, ConstantRange(APInt(32, 0), APInt(32, end))));
}

/// `name` is one of PTX's special registers, such as "tid.x". Null for one that has no counterpart.
llvm::Value* special_register(IRBuilder<>& builder, Function& thread, const Extent& block, StringRef name) {
    const auto [kind, letter] = name.split('.');
    if (letter.size() != 1 || letter[0] < 'x') {
        return nullptr;
    }
    const unsigned axis = letter[0] - 'x';
    if (kind == "ntid") {
        return builder.getInt32(block[axis]);
    }
    if (kind == "ctaid") {
        return thread.getArg(std::array{parameter::block_x, parameter::block_y, parameter::block_z}[axis]);
    }
    if (kind == "nctaid") {
        return load_invariant(builder, builder.getInt32Ty(), thread.getArg(parameter::state),
                              offsetof(LaunchState, grid) + axis * sizeof(std::uint32_t));
    }
    if (kind != "tid") {
        return nullptr;
    }
    const std::int64_t step = std::array{std::int64_t{1}, block[0], block[0] * block[1]}[axis];
    llvm::Value* index = builder.CreateUDiv(thread.getArg(parameter::thread), builder.getInt32(step));
    return step * block[axis] == volume(block) && block[axis] > 1
               ? index
               : builder.CreateURem(index, builder.getInt32(block[axis]));
}

void bind_special_registers(Function& thread, const Extent& block) {
    limit_parameter(thread, parameter::thread, volume(block));
    IRBuilder<> builder(thread.getContext());
    for (Instruction& instruction : make_early_inc_range(instructions(thread))) {
        const auto* call = dyn_cast<CallInst>(&instruction);
        StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
        builder.SetInsertPointPastAllocas(&thread);
        llvm::Value* value = nullptr;
        if (name == "__gputune_thread") {
            value = thread.getArg(parameter::thread);
        } else if (name.consume_front("llvm.nvvm.read.ptx.sreg.")) {
            value = special_register(builder, thread, block, name);
        }
        if (value != nullptr) {
            instruction.replaceAllUsesWith(value);
            instruction.eraseFromParent();
        }
    }
}

/// Copies of small structs become loads and stores, which can be done for many threads at once.
void expand_small_copies(Function& thread) {
    constexpr std::uint64_t most_words = 64;
    for (Instruction& instruction : make_early_inc_range(instructions(thread))) {
        auto* operation = dyn_cast<MemIntrinsic>(&instruction);
        const auto* length = operation != nullptr ? dyn_cast<ConstantInt>(operation->getLength()) : nullptr;
        if (length == nullptr || length->isZero()) {
            continue;
        }
        const std::uint64_t word = MinAlign(length->getZExtValue(), 4);
        const std::uint64_t words = length->getZExtValue() / word;
        if (words > most_words) {
            continue;
        }
        IRBuilder<> builder(operation);
        IntegerType* type = builder.getIntNTy(8 * word);
        SmallVector<llvm::Value*> values;
        if (auto* copy = dyn_cast<MemTransferInst>(operation)) {
            for (std::uint64_t index = 0; index < words; ++index) {
                values.push_back(builder.CreateAlignedLoad(
                    type, builder.CreateConstGEP1_64(type, copy->getRawSource(), index),
                    commonAlignment(copy->getSourceAlign().valueOrOne(), word), copy->isVolatile()));
            }
        } else {
            values.assign(words, builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(operation)->getValue(), type),
                                                   ConstantInt::get(type, APInt::getSplat(8 * word, APInt(8, 1)))));
        }
        for (std::uint64_t index = 0; index < words; ++index) {
            builder.CreateAlignedStore(values[index], builder.CreateConstGEP1_64(type, operation->getRawDest(), index),
                                       commonAlignment(operation->getDestAlign().valueOrOne(), word),
                                       operation->isVolatile());
        }
        operation->eraseFromParent();
    }
}

bool synchronises(const llvm::Value& callee) {
    return is_contained({marker::barrier, marker::shuffle, marker::ballot}, callee.getName());
}

void prepare_for_inlining(Function& function) {
    if (!function.isDeclaration()) {
        function.removeFnAttr(Attribute::NoInline);
        function.removeFnAttr(Attribute::OptimizeNone);
        function.addFnAttr(Attribute::AlwaysInline);
    }
    if (!synchronises(function)) {
        function.setNotConvergent();
    }
    // __restrict__ would let values be carried over a barrier, past another thread's write through the same pointer.
    for (Argument& argument : function.args()) {
        if (function.hasLocalLinkage()) {
            argument.removeAttr(Attribute::NoAlias);
        }
    }
    for (Instruction& instruction : instructions(function)) {
        if (auto* call = dyn_cast<CallInst>(&instruction)) {
            call->removeFnAttr(Attribute::NoInline);
            call->setNotConvergent();
        }
    }
}

} // namespace

CallInst* call_by_name(IRBuilder<>& builder, StringRef name, ArrayRef<llvm::Value*> arguments, Type* result) {
    SmallVector<Type*> types;
    for (const llvm::Value* argument : arguments) {
        types.push_back(argument->getType());
    }
    FunctionType* type = FunctionType::get(result != nullptr ? result : builder.getVoidTy(), types, false);
    return builder.CreateCall(builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type), arguments);
}

Function* wrap_kernel(Function& kernel, const std::string& name) {
    IRBuilder<> builder(kernel.getContext());
    SmallVector<Type*> types(parameter::block_x, builder.getPtrTy());
    types.resize(parameter::thread + 1, builder.getInt32Ty());
    Function* thread = Function::Create(FunctionType::get(builder.getVoidTy(), types, false), Function::ExternalLinkage,
                                        name, kernel.getParent());
    thread->addParamAttr(parameter::arguments, Attribute::NoAlias);
    thread->addParamAttr(parameter::arguments, Attribute::ReadOnly);
    thread->addParamAttr(parameter::arguments,
                         Attribute::getWithAlignment(kernel.getContext(), Align(argument_alignment)));
    thread->addDereferenceableParamAttr(parameter::state, sizeof(LaunchState));
    limit_parameter(*thread, parameter::block_x, 1U << 31U);
    limit_parameter(*thread, parameter::block_y, 1U << 16U);
    limit_parameter(*thread, parameter::block_z, 1U << 16U);

    builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", thread));
    llvm::Value* packed = thread->getArg(parameter::arguments);
    SmallVector<llvm::Value*> arguments;
    std::size_t offset = 0;
    for (const Argument& argument : kernel.args()) {
        Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
        if (argument.hasByValAttr()) {
            arguments.push_back(builder.CreateConstGEP1_64(builder.getInt8Ty(), packed, offset));
        } else if (type->isIntegerTy(1)) {
            arguments.push_back(builder.CreateIsNotNull(load_invariant(builder, builder.getInt8Ty(), packed, offset)));
        } else {
            arguments.push_back(load_invariant(builder, type, packed, offset));
        }
        offset += round_up(kernel.getDataLayout().getTypeAllocSize(type), argument_alignment);
    }
    thread->addDereferenceableParamAttr(parameter::arguments, offset);
    builder.CreateCall(&kernel, arguments)->setAttributes(kernel.getAttributes());
    builder.CreateRetVoid();
    return thread;
}

void inline_everything(llvm::Module& module, const Target& target) {
    target.run(module, "globaldce");
    for (Function& function : module) {
        prepare_for_inlining(function);
    }
    // The second round inlines indirect calls that the first round resolved.
    target.run(module,
               "function(sroa),always-inline,globaldce,function(sroa,early-cse,simplifycfg),always-inline,globaldce");
}

void simplify_thread(Function& thread, const Extent& block, const Target& target) {
    bind_special_registers(thread, block);
    target.run(thread, "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(loop-rotate,licm),"
                       "loop(loop-unroll-full),sroa,simplifycfg,instcombine<no-verify-fixpoint>");
    expand_small_copies(thread);
    target.run(thread, "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,adce");
}

void normalise_control_flow(Function& thread, const Target& target) {
    target.run(thread, "lower-switch");
    BasicBlock* exit = BasicBlock::Create(thread.getContext(), "", &thread);
    for (BasicBlock& block : thread) {
        if (Instruction* last = block.getTerminator(); last != nullptr && last->getNumSuccessors() == 0) {
            last->eraseFromParent();
            BranchInst::Create(exit, &block);
        }
    }
    ReturnInst::Create(thread.getContext(), exit);
    EliminateUnreachableBlocks(thread);
    target.run(thread, "fix-irreducible,loop-simplify,lcssa");
}

} // namespace gputune::cpu
