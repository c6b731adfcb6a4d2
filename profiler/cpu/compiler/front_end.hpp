#pragma once

#include "profiler/device/binary.hpp"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace gputune::cpu {

/// An array of the addresses of the request's kernels, then of its symbols.
constexpr const char* address_table = "gputune_addresses";

/// The request's device code as clang first emits it, or null. Host functions' bodies are not read.
std::unique_ptr<llvm::Module> parse_cuda(const CompileRequest& request, llvm::LLVMContext& context, std::string& log);

} // namespace gputune::cpu
