#pragma once

// One configuration of a job with every expression computed: all that a worker needs in order to run it.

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
    Scalar type = Scalar::uint8;       ///< The scalar type of the value or the buffer.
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
    std::string place; ///< Where the job describes it, for messages: "job.yaml:12".
};

enum class Verify : std::uint8_t { elements, sum, never, sorted };

/// A float passes within `relative` x |expected| + `absolute` + `rms_share` x the RMS of all that is expected.
struct Tolerance {
    double relative = 0;
    double absolute = 0;
    double rms_share = 0;

    bool operator==(const Tolerance&) const = default;
};

/// The measured rounding error of one output.
struct Rounding {
    Blob allowed;             ///< For each element, or for the sum, as pack_magnitude gives it. May be absent.
    double relative = 0;      ///< For Allowance::relative.
    double bias_relative = 0; ///< For Allowance::bias_relative.
    double bias_ulps = 0;     ///< Added to the mean error that is allowed.
    /// Whether all of `bias_ulps` applies even to noise-free errors, as when a sum of same-sign terms stagnates.
    bool may_drift = false;
    bool adds_in_place = false; ///< An update is rounded many times, each at the size of the fill.
    /// A 16-bit output is a sum of many products, and nothing is rounded to 16 bits until it is stored.
    bool sums_in_float = false;
    bool rounds_on_the_way = false; ///< A 16-bit output has more error than its final rounding explains.
};

enum class Merge : std::uint8_t { none, sum, min, max };

/// How a buffer is divided when the grid is cut into ranges. Counts are in scalars.
struct Slicing {
    std::size_t per_block = 0; ///< 0 when every range needs the whole buffer.
    std::size_t halo = 0;
    Merge merge = Merge::none;
    std::optional<std::size_t> feeds; ///< Index into Variant::buffers.
};

/// A buffer, or the contents of a __device__ or __constant__ variable.
struct Buffer {
    std::string name; ///< Also matches it to the reference's buffer.
    Scalar type = Scalar::float32;
    std::size_t count = 0; ///< The number of scalars.
    Blob initial;          ///< Nothing for a buffer with no `fill`, which is poisoned.
    Verify verify = Verify::elements;
    Blob expected; ///< Empty if a reference supplies it. For Verify::sum, only the sum of its elements counts.
    Scalar expected_type = Scalar::float32; ///< May be wider than `type`.
    std::optional<Tolerance> tolerance;     ///< Empty for the type's default.
    Slicing slicing;
    bool is_variable = false;
    std::size_t lanes = 1; ///< The scalars of one vector, which are sorted together.
    /// Whether `expected` was given outright, and not computed from other data. Only then may it be all zeros.
    bool expected_is_literal = false;
    /// An estimate of how many terms add up to one result, which is what its rounding error grows with.
    double terms = 1;
    std::optional<Rounding> rounding; ///< Nothing until it has been measured.

    [[nodiscard]] std::size_t bytes() const { return count * size_of(type); }
    /// True for an input, for example, whose `expected` was copied from a run.
    [[nodiscard]] bool expects_its_fill() const { return !expected_is_literal && expected.id() == initial.id(); }
};

struct Program {
    CompileRequest request;
    /// One for each of the request's symbols, and then any others that are to be verified, or left unverified.
    std::vector<Buffer> variables;
    std::optional<Binary> binary; ///< Once it is compiled.
};

struct Variant {
    std::vector<Program> programs;
    std::vector<Buffer> buffers;
    std::vector<Launch> launches; ///< Run in order, and timed as one.
};

/// Calls `visit` with each buffer, and then with each variable.
void for_each_output(auto& variant, const auto& visit) {
    for (auto& buffer : variant.buffers) {
        visit(buffer);
    }
    for (auto& program : variant.programs) {
        for (auto& variable : program.variables) {
            visit(variable);
        }
    }
}

} // namespace gputune
