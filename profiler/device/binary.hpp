#pragma once

// What goes into a device's compiler, and what comes out.

#include "profiler/base/hash.hpp"
#include "profiler/base/scalar.hpp"
#include "profiler/device/device_info.hpp"

#include <optional>

namespace gputune {

struct SourceFile {
    std::string name; ///< Relative to the deepest folder that holds all of the sources, so never with "..".
    std::string text;
};

/// A .cu file and every user header that it can reach, so that a worker needs no access to the user's folders.
struct Sources {
    std::vector<SourceFile> files;                ///< The .cu file comes first.
    std::vector<std::string> include_directories; ///< Relative, as the files' names are.
    Hash hash;
};

struct Macro {
    std::string name;
    std::string value;
};

/// A member of a struct that a kernel takes by value.
struct MemberRequest {
    std::size_t parameter = 0;
    std::string path; ///< As offsetof takes it: "shape.width", "taps[2]".
};

struct KernelRequest {
    std::string name; ///< As C++ spells it, with parameters substituted.
    std::vector<MemberRequest> members;
    Extent block{}; ///< Only for the CPU device, which compiles for one block size. Zeros elsewhere.
};

enum class CompilerChoice : std::uint8_t { automatic, nvrtc, nvcc };

enum class Instrumentation : std::uint8_t {
    none,
    sliced,   ///< Can launch a range of the grid's blocks. Refused for kernels that synchronise across the grid.
    counting, ///< Counts its operations and bytes. Never timed.
};

struct CompileRequest {
    Sources sources;
    std::vector<Macro> defines;    ///< Fixed: every header sees them.
    std::vector<Macro> parameters; ///< Tuned: they may be defined after the toolkit headers that the file starts with.
    std::vector<std::string> options;
    std::vector<KernelRequest> kernels;
    std::vector<std::string> symbols; ///< __constant__ or __device__ variables, as C++ spells them.
    Config device_settings;           ///< Values for DeviceInfo::parameters.
    CompilerChoice compiler = CompilerChoice::automatic;
    Instrumentation instrumentation = Instrumentation::none;
};

struct Resources {
    int registers = 0; ///< Per thread; 0 on the CPU.
    std::int64_t static_shared = 0;
    std::int64_t local_bytes = 0; ///< A thread's stack frame.
    std::int64_t spill_bytes = 0; ///< Stores plus loads.
    int barriers = 0;
    int max_threads = 0; ///< From __launch_bounds__; 0 without.
};

enum class TypeKind : std::uint8_t { other, integer, floating, pointer };

/// A kernel's parameter, or a member of one, as the compiler sees it.
struct Slot {
    std::size_t offset = 0; ///< Within its struct; 0 for a parameter.
    std::size_t size = 0;
    TypeKind kind = TypeKind::other;
    /// The scalar type of the value, pointee or half2 element. Nothing for void, structs and other vectors.
    std::optional<Scalar> type;
    std::size_t element_size = 0; ///< The size of that scalar or pair.
};

struct CompiledKernel {
    std::string name;
    std::string lowered_name;
    std::vector<Slot> parameters;
    std::vector<Slot> members; ///< One for each MemberRequest.
    Resources resources;
    bool cooperative = false; ///< It synchronises across the grid, so a GPU must hold all its blocks at once.
};

struct CompiledSymbol {
    std::string name; ///< As C++ spells it.
    std::string lowered_name;
    std::size_t size = 0;
    std::optional<Scalar> type; ///< The scalar type. Known only for the request's symbols, and not for structs.
    bool writable = true;       ///< False for __constant__.
};

struct Binary {
    std::string code;                    ///< A cubin or an object file. Unused macros do not change its bytes.
    Hash hash;                           ///< The hash of `code`.
    std::vector<CompiledKernel> kernels; ///< In the request's order.
    /// The requested symbols in order, then the other variables that the kernels can write.
    std::vector<CompiledSymbol> symbols;
    std::string note; ///< A message to show the user once, such as why nvcc was used.
};

/// Why a trial failed, as far as later decisions depend on it. It is set where the failure arises, and stored.
enum class Cause : std::uint8_t {
    configuration,          ///< The same configuration would fail in the same way again.
    rejected_by_source,     ///< A static_assert or an #error rules the configuration out.
    differs_from_reference, ///< The output differs from the reference kernel's or the default's, not from `expect`.
    launch_timeout,         ///< It may end within a longer --timeout.
    missing_file,           ///< The compiler lacks a header.
    out_of_memory,          ///< Other programs may have held the memory.
    toolchain,              ///< A compiler died or could not start, or a worker stalled.
    unknown,                ///< It was stored by a version that kept no causes.
};

constexpr std::array<std::string_view, 8> cause_names = {"configuration",
                                                         "rejected_by_source",
                                                         "differs_from_reference",
                                                         "launch_timeout",
                                                         "missing_file",
                                                         "out_of_memory",
                                                         "toolchain",
                                                         "unknown"};

struct CompileResult {
    std::optional<Binary> binary;
    std::string log; ///< Why there is no binary, with the user's own file names.
    double compile_ms = 0;
    Cause cause = Cause::configuration;
};

} // namespace gputune
