#include "profiler/cpu/runtime/linked_object.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cpu/kernel_abi.hpp"
#include "profiler/cpu/runtime/kernel_services.hpp"
#include "profiler/cpu/runtime/pending_sums.hpp"

#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>

namespace gputune::cpu {
namespace {

void check_link(LLVMErrorRef error) {
    if (error != nullptr) {
        const std::unique_ptr<char, void (*)(char*)> message(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage);
        throw SystemError("cannot link the kernel: {}", message.get());
    }
}

void prepare_process() {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    if (dlopen("libmvec.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr) {
        throw SystemError("the CPU device needs glibc's vector math library: {}", dlerror());
    }
}

template <class Function>
LLVMOrcCSymbolMapPair service(LLVMOrcLLJITRef linker, const char* name, Function* function) {
    return {LLVMOrcLLJITMangleAndIntern(linker, name),
            {reinterpret_cast<LLVMOrcExecutorAddress>(function), {LLVMJITSymbolGenericFlagsExported, 0}}};
}

} // namespace

void LinkedObject::Unlink::operator()(LLVMOrcOpaqueLLJIT* linker) const {
    LLVMConsumeError(LLVMOrcDisposeLLJIT(linker));
}

LinkedObject::LinkedObject(const std::string& code) {
    [[maybe_unused]] static const bool prepared = (prepare_process(), true);
    LLVMOrcLLJITRef linker = nullptr;
    check_link(LLVMOrcCreateLLJIT(&linker, nullptr));
    linker_.reset(linker);

    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(linker);
    std::array services{service(linker, print_service, kernel_print),
                        service(linker, fail_service, kernel_fail),
                        service(linker, assert_service, kernel_assert),
                        service(linker, add_32_service, PendingSums::add<std::uint32_t>),
                        service(linker, add_64_service, PendingSums::add<std::uint64_t>),
                        service(linker, add_float_service, PendingSums::add<float>),
                        service(linker, add_double_service, PendingSums::add<double>)};
    check_link(LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(services.data(), services.size())));
    check_link(LLVMOrcLLJITAddObjectFile(
        linker, library, LLVMCreateMemoryBufferWithMemoryRangeCopy(code.data(), code.size(), "kernel")));
}

const void* LinkedObject::find(const std::string& name) const {
    LLVMOrcExecutorAddress address = 0;
    check_link(LLVMOrcLLJITLookup(linker_.get(), &address, name.c_str()));
    return reinterpret_cast<const void*>(address);
}

} // namespace gputune::cpu
