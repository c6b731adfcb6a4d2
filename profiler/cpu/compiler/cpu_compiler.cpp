#include "profiler/cpu/compiler/cpu_compiler.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/cpu/compiler/front_end.hpp"
#include "profiler/cpu/compiler/gang_function.hpp"
#include "profiler/cpu/compiler/memory_spaces.hpp"
#include "profiler/cpu/kernel_abi.hpp"
#include "profiler/device/signature_probe.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

namespace gputune::cpu {
namespace {

using namespace llvm;

/// CUDA's limits, so that what compiles for the CPU also compiles for a GPU.
constexpr std::uint64_t max_static_shared = 49152;
constexpr std::int64_t max_local_bytes = 524288;

std::vector<std::uint64_t> signature_words(llvm::Module& module) {
    const DataLayout& sizes = module.getDataLayout();
    Constant* words = module.getNamedGlobal(signature_symbol)->getInitializer();
    std::vector<std::uint64_t> values;
    for (std::uint64_t offset = 0; offset < sizes.getTypeAllocSize(words->getType()); offset += 8) {
        Constant* word =
            ConstantFoldLoadFromConst(words, Type::getInt64Ty(module.getContext()), APInt(64, offset), sizes);
        values.push_back(cast<ConstantInt>(word)->getZExtValue());
    }
    return values;
}

int launch_bound(const Function& kernel) {
    if (const NamedMDNode* annotations = kernel.getParent()->getNamedMetadata("nvvm.annotations")) {
        for (const MDNode* note : annotations->operands()) {
            if (mdconst::dyn_extract_or_null<Function>(note->getOperand(0)) == &kernel &&
                note->getOperand(1).equalsStr("maxntidx")) {
                return static_cast<int>(mdconst::extract<ConstantInt>(note->getOperand(2))->getZExtValue());
            }
        }
    }
    return 0;
}

void export_constant(llvm::Module& module, const std::string& name, Constant* value) {
    auto* variable = cast<GlobalVariable>(module.getOrInsertGlobal(name, value->getType()));
    variable->setInitializer(value);
    variable->setConstant(true);
}

/// Internalises every symbol, so that only code reachable from the request's names survives.
void make_all_private(llvm::Module& module) {
    for (const char* name : {"llvm.used", "llvm.compiler.used", address_table}) {
        if (GlobalVariable* list = module.getNamedGlobal(name)) {
            list->eraseFromParent();
        }
    }
    for (GlobalObject& object : module.global_objects()) {
        object.setComdat(nullptr);
        if (!object.isDeclaration()) {
            object.setLinkage(GlobalValue::InternalLinkage);
        }
    }
}

/// Redirects CUDA functions whose names in clang or the C library differ from this device's.
void redirect_builtins(llvm::Module& module) {
    if (Function* print = module.getFunction("vprintf")) {
        print->setName(print_service);
    }
    if (Function* barrier = module.getFunction("llvm.nvvm.barrier0")) {
        barrier->replaceAllUsesWith(
            module.getOrInsertFunction(marker::barrier, barrier->getFunctionType()).getCallee());
        module.getFunction(marker::barrier)->setConvergent();
    }
    for (const auto& [name, operation] : {std::pair{"llvm.nvvm.atomic.load.inc.32.p0", AtomicRMWInst::UIncWrap},
                                          std::pair{"llvm.nvvm.atomic.load.dec.32.p0", AtomicRMWInst::UDecWrap}}) {
        for (Function* builtin = module.getFunction(name); builtin != nullptr && !builtin->use_empty();) {
            auto* call = cast<CallInst>(builtin->user_back());
            call->replaceAllUsesWith(IRBuilder<>(call).CreateAtomicRMW(
                operation, call->getArgOperand(0), call->getArgOperand(1), Align(4), AtomicOrdering::Monotonic));
            call->eraseFromParent();
        }
    }
}

/// A buffer's end is where its guard begins, so its start may be less aligned than a float4 claims.
void forget_alignment(llvm::Module& module) {
    for (Function& function : module) {
        for (Instruction& instruction : instructions(function)) {
            if (auto* operation = dyn_cast<MemIntrinsic>(&instruction)) {
                operation->setDestAlignment(Align(1));
                if (auto* copy = dyn_cast<MemTransferInst>(operation)) {
                    copy->setSourceAlignment(Align(1));
                }
            } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
                load->setAlignment(std::min(load->getAlign(), Align(8)));
            } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
                store->setAlignment(std::min(store->getAlign(), Align(8)));
            }
        }
    }
}

/// 0 leaves the choice to the device.
std::int64_t setting_of(const Config& settings, const char* name) {
    const auto* number = std::get_if<std::int64_t>(find_setting(settings, name));
    return number != nullptr ? *number : 0;
}

class ModuleCompiler {
public:
    ModuleCompiler(llvm::Module& module, const CompileRequest& request, const Target& target)
        : module_(module), request_(request), target_(target) {}

    Binary compile() {
        target_.adopt(module_);
        binary_ = read_signatures(request_, signature_words(module_));
        const std::vector<Function*> threads = expose_requested();
        redirect_builtins(module_);
        inline_everything(module_, target_);
        for (std::size_t index = 0; index < threads.size(); ++index) {
            simplify_thread(*threads[index], request_.kernels[index].block, target_);
        }
        target_.run(module_, "globaldce");
        refuse_unsupported(module_);
        for (std::size_t index = 0; index < threads.size(); ++index) {
            lower_kernel(*threads[index], index);
        }
        target_.run(module_, "globaldce");
        refuse_unplaced_variables(module_);
        expose_changing_variables();
        forget_alignment(module_);
        if (std::string faults; verifyModule(module_, &raw_string_ostream(faults).indent(0))) {
            throw Refusal("this kernel, through a fault in gputune's compiler: " + faults);
        }
        binary_.code = target_.emit_object(module_);
        binary_.hash = hash_bytes(binary_.code);
        return binary_;
    }

private:
    /// Returns a thread function for each kernel.
    std::vector<Function*> expose_requested() {
        SmallVector<Constant*> addresses;
        for (llvm::Value* address : module_.getNamedGlobal(address_table)->getInitializer()->operands()) {
            addresses.push_back(cast<Constant>(address));
        }
        make_all_private(module_);
        std::vector<Function*> threads;
        for (CompiledKernel& compiled : binary_.kernels) {
            auto* kernel = dyn_cast<Function>(addresses[threads.size()]);
            if (kernel == nullptr || kernel->isDeclaration()) {
                throw Refusal(compiled.name + ", which is not a __global__ function defined in this source");
            }
            compiled.lowered_name = kernel->getName();
            compiled.resources.max_threads = launch_bound(*kernel);
            threads.push_back(wrap_kernel(*kernel, fmt::format("gputune_row_{}", threads.size())));
        }
        for (std::size_t index = 0; index < binary_.symbols.size(); ++index) {
            auto* variable = dyn_cast<GlobalVariable>(addresses[threads.size() + index]->stripPointerCasts());
            if (variable == nullptr) {
                throw Refusal("a job that fills " + binary_.symbols[index].name +
                              ", which is not a __constant__ or __device__ variable");
            }
            expose(*variable, index);
        }
        return threads;
    }

    void expose(GlobalVariable& variable, std::size_t index) {
        variable.setConstant(false);
        variable.setExternallyInitialized(true);
        export_constant(module_, symbol_record_name(index), &variable);
        CompiledSymbol& symbol = binary_.symbols[index];
        symbol.lowered_name = variable.getName().str();
        symbol.size = module_.getDataLayout().getTypeAllocSize(variable.getValueType());
        symbol.writable = variable.getAddressSpace() != constant_address_space;
    }

    /// Exports all other writable variables after the requested symbols, so that they can be restored.
    void expose_changing_variables() {
        for (GlobalVariable& variable : module_.globals()) {
            const bool listed = any_of(binary_.symbols, [&](const CompiledSymbol& symbol) {
                return symbol.lowered_name == variable.getName();
            });
            if (!listed && !variable.isConstant() && variable.getAddressSpace() != constant_address_space) {
                binary_.symbols.push_back({variable_name(variable.getName().str())});
                expose(variable, binary_.symbols.size() - 1);
            }
        }
    }

    void lower_kernel(Function& thread, std::size_t index) {
        const auto threads = static_cast<unsigned>(volume(request_.kernels[index].block));
        if (request_.instrumentation == Instrumentation::counting) {
            add_counting(thread);
        }
        mark_cheap_atomics(thread);
        normalise_control_flow(thread, target_);
        const unsigned lanes = plan_gangs(thread, threads, setting_of(request_.device_settings, lanes_setting));
        const SharedLayout shared = place_shared_variables(thread);
        record_resources(thread, shared, binary_.kernels[index].resources);
        interleave_local_arrays(thread, lanes);
        target_.run(thread, "lcssa");

        const Row row = make_row_function(*make_gang_function(thread, threads, lanes, target_), threads, lanes);
        target_.run(*row.function, "mem2reg,sccp,simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                                   "loop-mssa(licm),adce,simplifycfg");
        const auto word = [&](std::uint64_t value) {
            return ConstantInt::get(Type::getInt64Ty(module_.getContext()), value);
        };
        export_constant(
            module_, kernel_record_name(index),
            ConstantStruct::getAnon({row.function, word(row.frame_bytes), word(shared.dynamic_offset), word(threads),
                                     word(setting_of(request_.device_settings, blocks_setting))}));
    }

    static void record_resources(Function& thread, const SharedLayout& shared, Resources& resources) {
        resources.static_shared = static_cast<std::int64_t>(shared.static_bytes);
        for (const Instruction& instruction : instructions(thread)) {
            resources.barriers |= static_cast<int>(calls(instruction, marker::barrier));
            if (const auto* local = dyn_cast<AllocaInst>(&instruction)) {
                resources.local_bytes += static_cast<std::int64_t>(*local->getAllocationSize(thread.getDataLayout()));
            }
        }
        if (shared.static_bytes > max_static_shared) {
            throw Refusal(fmt::format("a kernel that uses too much shared data: {} bytes, where CUDA allows {} "
                                      "unless it is dynamic",
                                      shared.static_bytes, max_static_shared));
        }
        if (resources.local_bytes > max_local_bytes) {
            throw Refusal(fmt::format("a thread with {} bytes of local arrays, where CUDA allows {}",
                                      resources.local_bytes, max_local_bytes));
        }
    }

    llvm::Module& module_;
    const CompileRequest& request_;
    const Target& target_;
    Binary binary_;
};

class CpuCompiler final : public Compiler {
public:
    explicit CpuCompiler(const std::string& architecture) : target_(architecture) {}

    CompileResult compile(const CompileRequest& request) override {
        const Stopwatch stopwatch;
        CompileResult result;
        LLVMContext context;
        context.setDiscardValueNames(true);
        if (const auto module = parse_cuda(request, context, result.log)) {
            try {
                result.binary = ModuleCompiler(*module, request, target_).compile();
            } catch (const Refusal& refusal) {
                result.log = fmt::format("{}: error: {}\n", request.sources.files.front().name, refusal.what());
            }
        }
        result.compile_ms = stopwatch.elapsed_ms();
        return result;
    }

private:
    Target target_;
};

} // namespace

std::unique_ptr<Compiler> open_compiler(const std::string& architecture) {
    return std::make_unique<CpuCompiler>(architecture);
}

} // namespace gputune::cpu
