#pragma once

#include "profiler/base/scalar.hpp"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// The layout of the numbers in a data file. They run from `offset` to the end.
struct ArrayLayout {
    Scalar type = Scalar::uint8;
    std::size_t count = 0; ///< The number of scalars: two for each complex number.
    std::size_t offset = 0;
    bool big_endian = false;
    /// The axes longer than 1 of a Fortran-order array, if it has several. Empty for row-major data.
    std::vector<std::size_t> fortran_axes;
};

/// Nothing for bytes that do not start as a .npy file does. Throws InputError, without the file's name, for one that
/// is damaged or holds anything but plain numbers.
std::optional<ArrayLayout> npy_layout(std::string_view file);

/// Copies the file's numbers, little-endian and row by row, as numpy.load(file).ravel() has them.
void copy_array(std::string_view file, const ArrayLayout& layout, std::span<std::byte> array);

/// What goes before `count` elements to make a .npy file of one axis. bfloat16, which NumPy lacks, is saved as uint16.
/// `comment` is a Python comment of up to 40 characters, or empty.
std::string npy_header(Scalar type, std::size_t count, std::string_view comment = "");

} // namespace gputune
