#include "profiler/cpu/compiler/thread_function.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/cpu/kernel_abi.hpp"

#include <dlfcn.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// The CUDA headers here name only C functions that mean the same on the host.
bool can_be_linked(const Function& callee) {
    const std::string name = callee.getName().str();
    return callee.isIntrinsic() || name.starts_with("__gputune_") || dlsym(RTLD_DEFAULT, name.c_str()) != nullptr;
}

void check_call(const CallInst& call) {
    if (const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand())) {
        const std::string_view text = trim(assembly->getAsmString());
        if (!text.empty() || !call.getType()->isVoidTy()) {
            throw Refusal(fmt::format("inline PTX: `{}`", text.substr(0, std::min<std::size_t>(text.find('\n'), 60))));
        }
        return;
    }
    const Function* callee = call.getCalledFunction();
    if (callee == nullptr || !callee->isDeclaration()) {
        return;
    }
    const StringRef name = callee->getName();
    if (StringRef what; name == marker::refuse && getConstantStringInfo(call.getArgOperand(0), what)) {
        throw Refusal(what.str());
    }
    const bool needs_thread = name.starts_with("llvm.nvvm.read.ptx.sreg") ||
                              is_contained({marker::barrier, marker::shuffle, marker::ballot}, name) ||
                              name == "__gputune_thread";
    if (needs_thread && call.getFunction()->hasLocalLinkage()) {
        throw Refusal(fmt::format("{}, which is recursive or called through a pointer, and uses threadIdx, blockIdx, "
                                  "a barrier or a warp function",
                                  demangle(call.getFunction()->getName())));
    }
    if (name.starts_with("llvm.nvvm.")) {
        throw Refusal("the GPU intrinsic " + name.str());
    }
    if (!can_be_linked(*callee)) {
        throw Refusal(fmt::format("a call to {}, which is declared but not defined", demangle(name)));
    }
}

} // namespace

void refuse_unsupported(const llvm::Module& module) {
    for (const Function& function : module) {
        for (const Instruction& instruction : instructions(function)) {
            if (const auto* call = dyn_cast<CallInst>(&instruction)) {
                check_call(*call);
            }
            const auto* local = dyn_cast<AllocaInst>(&instruction);
            if (local != nullptr && !local->isStaticAlloca()) {
                throw Refusal("alloca, or an array whose size is not a constant");
            }
        }
    }
}

void refuse_unplaced_variables(const llvm::Module& module) {
    for (const GlobalVariable& variable : module.globals()) {
        if (variable.getAddressSpace() == shared_address_space) {
            throw Refusal(fmt::format("a function that is recursive or called through a pointer, and names the "
                                      "__shared__ variable {}; pass it a pointer instead",
                                      demangle(variable.getName())));
        }
        if (variable.isDeclaration()) {
            throw Refusal(fmt::format("a use of {}, which is declared but not defined", demangle(variable.getName())));
        }
    }
}

} // namespace gputune::cpu
