#pragma once

// The input and output that NVRTC and nvcc have in common.

#include "profiler/device/source_tree.hpp"
#include <string>
#include <vector>

namespace gputune {

/// The user's file, wrapped in its macros and the signature probe.
struct TranslationUnit {
    TranslationUnit(const CompileRequest& compile_request, const SourceTree& source_tree);

    const CompileRequest& request;
    const SourceTree& tree;
    /// The fixed macros, and the library headers that the file starts with. It is the same for every configuration, so
    /// it can be precompiled, and a parameter called T or BLOCK_THREADS cannot break those headers.
    std::string head;
    std::string body;
    bool head_is_slow_to_parse = false;
};

struct Translation {
    std::string cubin; ///< Empty when the source did not compile.
    std::string log;
    std::vector<std::string> lowered_names; ///< The kernels' names, then the symbols'.
    std::string ptx;                        ///< Before any instrumentation.
};

/// The PTX for an instrumented build. Throws InputError for a kernel that cannot be instrumented.
std::string instrument_ptx(const Translation& translation, const CompileRequest& request);

/// "13.0.88", or nothing where there is no nvcc.
std::optional<std::string> nvcc_version();

/// For whole .cu files, with host code. Throws SystemError where there is no nvcc.
Translation translate_with_nvcc(const TranslationUnit& unit, const std::string& architecture);

/// "13.0.88". Throws SystemError if NVRTC cannot be loaded.
std::string nvrtc_version();

Translation translate_with_nvrtc(const TranslationUnit& unit, const std::string& architecture);

// A job's compiler options, which are often copied from a build's nvcc line.

/// Removes the options that name a target, and returns the one to compile for: the device's own, or a variant of it
/// that they name, such as "sm_90a".
std::string take_target(std::vector<std::string>& options, const std::string& device_architecture);

/// Removes the options that apply after PTX generation, and returns them as nvcc, NVRTC and nvJitLink all accept them.
std::vector<std::string> take_assembler_options(std::vector<std::string>& options);

} // namespace gputune
