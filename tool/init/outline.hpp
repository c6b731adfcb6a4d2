#pragma once

// What `init` sees of a CUDA file. It reads tokens and compiles nothing, so it needs no toolkit and never refuses a
// file; what it gets wrong, the compiler's own check of the signature reports at the first run.

#include "profiler/device/binary.hpp"
#include "tool/init/token_span.hpp"

#include <map>

namespace gputune {

/// Of a parameter, a template's parameter, a member or a variable.
struct Declaration {
    std::string type; ///< Without qualifiers and stars. "typename" for a template's type.
    std::string name;
    bool pointer = false;
    bool read_only = false;
    std::vector<Tokens> extents; ///< Of an array.
    Tokens initial;
};

struct KernelOutline {
    std::string name; ///< With its namespaces.
    std::string short_name;
    std::vector<Declaration> template_parameters;
    std::vector<Declaration> parameters;
    Tokens body;
};

/// kernel<...><<<...>>>(...)
struct HostLaunch {
    std::string kernel; ///< The short name.
    std::vector<Tokens> template_arguments;
    std::vector<Tokens> configuration;
    std::vector<Tokens> arguments;
    Tokens before;            ///< From the start of its function's body.
    bool conditional = false; ///< Directly under an if, an else or a case.
};

struct MacroOutline {
    std::string name;
    std::vector<SourceToken> value;
    bool guarded = false; ///< By #ifndef, so that a job can set it.
    int line = 0;         ///< 0 in a header.
};

/// Points into itself and into the sources, which must outlive it.
struct Outline {
    explicit Outline(const Sources& sources);
    Outline(const Outline&) = delete;
    Outline& operator=(const Outline&) = delete;

    [[nodiscard]] const MacroOutline* find_macro(std::string_view name) const;

    std::vector<SourceToken> tokens; ///< Of every file, without directives and the code that they rule out.
    std::vector<MacroOutline> macros;
    bool guarded_for_kernel_tuner = false;
    std::vector<KernelOutline> kernels;
    std::vector<Tokens> device_helpers; ///< The bodies of __device__ functions.
    std::vector<HostLaunch> launches;
    std::vector<Declaration> symbols; ///< __constant__ variables that the source gives no value.
    std::map<std::string, Declaration, std::less<>> aliases;
    std::map<std::string, std::vector<Declaration>, std::less<>> structs;
    std::map<std::string, Tokens, std::less<>> globals; ///< The values of variables outside any function.
};

} // namespace gputune
