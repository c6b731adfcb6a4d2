#pragma once

// One configuration of a job with every expression worked out: all that a worker needs in order to run it.

#include "profiler/base/blob.hpp"
#include "profiler/base/scalar.hpp"
#include "profiler/device/binary.hpp"

namespace gputune {

/// A scalar, a vector such as float4, or a pointer: a whole argument, or one member of a struct.
struct ArgumentPart {
    std::string name;
    TypeKind kind = TypeKind::other;
    std::string bytes;                 ///< The value. Eight zeros for a pointer, which stays null without `buffer`.
    std::optional<std::size_t> buffer; ///< Index into Variant::buffers.
    std::optional<std::size_t> member; ///< Index into KernelRequest::members; nothing for a whole argument.
    Scalar type = Scalar::uint8;       ///< Of the numbers in the value or the buffer.
};

struct Argument {
    std::string name;
    std::vector<ArgumentPart> parts;
};

struct Launch {
    std::size_t program = 0; ///< Index into Variant::programs.
    std::size_t kernel = 0;  ///< Index into that program's kernels.
    Extent grid{1, 1, 1};
    Extent block{1, 1, 1};
    std::int64_t shared = 0;
    std::vector<Argument> arguments;
};

enum class Verify : std::uint8_t { elements, sum, never };

/// A float passes within `relative` x |expected| + `absolute` + `rms_share` x the RMS of all that is expected.
struct Tolerance {
    double relative = 0;
    double absolute = 0;
    double rms_share = 0;
};

enum class Merge : std::uint8_t { none, sum, min, max };

/// How a buffer is divided when the grid is cut into ranges. Counts are in scalars.
struct Slicing {
    std::size_t per_block = 0; ///< 0 when every range needs the whole buffer.
    std::size_t halo = 0;
    Merge merge = Merge::none;
    std::optional<std::size_t> feeds; ///< Index into Variant::buffers.
};

struct Buffer {
    std::string name; ///< Also what pairs it with a buffer of the reference.
    Scalar type = Scalar::float32;
    std::size_t count = 0; ///< Of scalars.
    Blob initial;          ///< Nothing for a buffer with no `fill`, which is poisoned.
    Verify verify = Verify::elements;
    Blob expected; ///< Nothing where the reference is the truth. For Verify::sum, the sum of its elements counts.
    Scalar expected_type = Scalar::float32; ///< May be wider than `type`.
    std::optional<Tolerance> tolerance;     ///< Nothing for the type's own.
    Slicing slicing;

    [[nodiscard]] std::size_t bytes() const { return count * size_of(type); }
};

struct Program {
    CompileRequest request;
    std::vector<Blob> symbol_data; ///< One for each of the request's symbols.
    std::optional<Binary> binary;  ///< Once it is compiled.
};

struct Variant {
    std::vector<Program> programs;
    std::vector<Buffer> buffers;
    std::vector<Launch> launches; ///< Run in order, and timed as one.
};

} // namespace gputune
