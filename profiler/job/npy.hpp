#pragma once

#include "profiler/base/scalar.hpp"

#include <optional>
#include <string>
#include <string_view>

namespace gputune {

/// How the numbers in a data file lie. They run from `offset` to the end.
struct ArrayLayout {
    Scalar type = Scalar::uint8;
    std::size_t count = 0; ///< Of scalars: two for each complex number.
    std::size_t offset = 0;
    bool big_endian = false;
};

/// Nothing for bytes that do not start as a .npy file does. Throws InputError, without the file's name, for one that
/// is damaged, holds anything but plain numbers, or is in Fortran order.
std::optional<ArrayLayout> npy_layout(std::string_view file);

/// What goes before `count` elements to make a .npy file of one axis. bfloat16, which NumPy lacks, is saved as uint16.
std::string npy_header(Scalar type, std::size_t count);

} // namespace gputune
