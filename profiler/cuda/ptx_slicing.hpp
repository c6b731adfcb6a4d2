#pragma once

// Rewrites an unmodified kernel so that it can run as a range of its grid's blocks.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gputune {

/// The last argument of every kernel of a sliced build. It travels with each launch, so slices may overlap.
struct SliceArgument {
    std::array<std::uint32_t, 3> first; ///< Added to `blockIdx`.
    std::array<std::uint32_t, 3> grid;  ///< Seen as `gridDim`.
};

/// Works on PTX, since macros would miss inline assembly and library headers.
/// Throws InputError if the blocks of one of `kernels` depend on being launched together.
std::string add_slicing(std::string_view ptx, std::span<const std::string> kernels);

} // namespace gputune
