#include "profiler/cpu/compiler/target.hpp"

#include "profiler/base/error.hpp"

#include <llvm-c/Target.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

namespace gputune::cpu {
namespace {

constexpr const char* host_triple = "x86_64-unknown-linux-gnu";

struct Analyses {
    explicit Analyses(llvm::TargetMachine* machine) : builder(machine) {
        builder.registerModuleAnalyses(modules);
        builder.registerCGSCCAnalyses(call_graphs);
        builder.registerFunctionAnalyses(functions);
        builder.registerLoopAnalyses(loops);
        builder.crossRegisterProxies(loops, functions, call_graphs, modules);
    }

    template <class Manager>
    Manager parse(const char* passes) {
        Manager manager;
        if (llvm::Error error = builder.parsePassPipeline(manager, passes)) {
            throw SystemError("this LLVM lacks a pass: {}", llvm::toString(std::move(error)));
        }
        return manager;
    }

    llvm::PassBuilder builder;
    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager call_graphs;
    llvm::ModuleAnalysisManager modules;
};

} // namespace

Target::Target(const std::string& architecture) : vector_bits_(architecture == "x86-64-v4" ? 512 : 256) {
    if (architecture != "x86-64-v4" && architecture != "x86-64-v3") {
        throw InputError("the CPU device compiles for x86-64-v3 or x86-64-v4, not for '{}'", architecture);
    }
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(host_triple, error);
    if (target == nullptr) {
        throw SystemError("this LLVM cannot compile for x86-64: {}", error);
    }
    machine_.reset(target->createTargetMachine(host_triple, architecture, "-prefer-256-bit,+fast-gather", {},
                                               llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

Target::~Target() = default;

void Target::adopt(llvm::Module& module) const {
    module.setTargetTriple(host_triple);
    module.setDataLayout(machine_->createDataLayout());
    module.setSourceFileName("kernel");
    for (llvm::Function& function : module) {
        function.removeFnAttr("target-cpu");
        function.removeFnAttr("target-features");
        function.removeFnAttr("frame-pointer");
    }
}

void Target::run(llvm::Module& module, const char* passes) const {
    Analyses analyses(machine_.get());
    analyses.parse<llvm::ModulePassManager>(passes).run(module, analyses.modules);
}

void Target::run(llvm::Function& function, const char* passes) const {
    Analyses analyses(machine_.get());
    analyses.parse<llvm::FunctionPassManager>(passes).run(function, analyses.functions);
}

std::string Target::emit_object(llvm::Module& module) const {
    llvm::SmallString<0> object;
    llvm::raw_svector_ostream stream(object);
    llvm::legacy::PassManager passes;
    if (machine_->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile)) {
        throw SystemError("this LLVM cannot write object files");
    }
    passes.run(module);
    return std::string(object);
}

} // namespace gputune::cpu
