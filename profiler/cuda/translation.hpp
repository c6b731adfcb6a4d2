#pragma once

// The input and output that NVRTC and nvcc have in common.

#include "profiler/device/source_tree.hpp"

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

} // namespace gputune
