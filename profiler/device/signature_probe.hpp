#pragma once

// Asks the compiler itself for each kernel's parameter types and struct layouts, the same way on every device.

#include "profiler/device/binary.hpp"

#include <span>

namespace gputune {

/// An `extern "C" __device__` struct of nothing but unsigned 64-bit words.
constexpr const char* signature_symbol = "gputune_signature";

/// Source to append to the user's file. It needs no header, and defines `signature_symbol`.
std::string signature_probe(const CompileRequest& request);

/// The request's kernels and symbols, with their names and types set from the contents of `signature_symbol`.
Binary read_signatures(const CompileRequest& request, std::span<const std::uint64_t> words);

/// The variable's name in source code, as far as it can be recovered from the lowered name.
std::string variable_name(const std::string& lowered_name);

} // namespace gputune
