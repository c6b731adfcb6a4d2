#include "profiler/job/data/npy.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <numeric>

namespace gputune {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";

struct Dtype {
    std::string_view code;
    Scalar type;
    std::size_t scalars = 1;
};

// "V2" is how the ml_dtypes package saves bfloat16.
constexpr std::array<Dtype, 15> dtypes = {{{"i1", Scalar::int8},
                                           {"i2", Scalar::int16},
                                           {"i4", Scalar::int32},
                                           {"i8", Scalar::int64},
                                           {"u1", Scalar::uint8},
                                           {"u2", Scalar::uint16},
                                           {"u4", Scalar::uint32},
                                           {"u8", Scalar::uint64},
                                           {"f2", Scalar::half},
                                           {"f4", Scalar::float32},
                                           {"f8", Scalar::float64},
                                           {"b1", Scalar::uint8},
                                           {"c8", Scalar::float32, 2},
                                           {"c16", Scalar::float64, 2},
                                           {"V2", Scalar::bfloat16}}};

[[noreturn]] void refuse_header() {
    throw InputError("has a damaged .npy header; save it again");
}

/// The header is a Python dict. Returns its text from the key's value onward.
std::string_view header_value(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) {
        refuse_header();
    }
    return trim(header.substr(colon + 1));
}

const Dtype& dtype_in(std::string_view descr) {
    const bool quoted = descr.size() > 2 && (descr[0] == '\'' || descr[0] == '"') &&
                        std::string_view("<>|=").find(descr[1]) != std::string_view::npos;
    const std::string_view code = quoted ? descr.substr(2, descr.find(descr[0], 2) - 2) : "";
    const auto* found = std::ranges::find(dtypes, code, &Dtype::code);
    if (found == dtypes.end()) {
        throw InputError("holds records, text or objects, and not plain numbers; convert it with .astype() first");
    }
    return *found;
}

/// In `from` the first axis varies fastest, and in `to` the last. For each index of the axes between them, that is a
/// matrix to transpose, which goes in tiles so that both sides stay in the cache.
template <std::size_t Size>
void reverse_axes(const char* from, std::byte* to, const std::vector<std::size_t>& axes, std::size_t count) {
    constexpr std::size_t tile = 32;
    const std::size_t rows = axes.front();
    const std::size_t columns = axes.back();
    const std::size_t planes = count / rows / columns;
    for (std::size_t plane = 0; plane < planes; ++plane) {
        std::size_t stored = 0;
        for (std::size_t axis = axes.size() - 2, rest = plane; axis > 0; rest /= axes[axis--]) {
            stored = stored * axes[axis] + rest % axes[axis];
        }
        for (std::size_t top = 0; top < rows; top += tile) {
            for (std::size_t left = 0; left < columns; left += tile) {
                for (std::size_t row = top; row < std::min(rows, top + tile); ++row) {
                    for (std::size_t column = left; column < std::min(columns, left + tile); ++column) {
                        std::memcpy(to + ((row * planes + plane) * columns + column) * Size,
                                    from + ((column * planes + stored) * rows + row) * Size, Size);
                    }
                }
            }
        }
    }
}

} // namespace

std::optional<ArrayLayout> npy_layout(std::string_view file) {
    if (!file.starts_with(npy_magic)) {
        return std::nullopt;
    }
    if (file.size() < 12 || file[6] < 1 || file[6] > 3) {
        refuse_header();
    }
    const std::size_t start = file[6] == 1 ? 10 : 12;
    std::uint32_t length = 0;
    std::memcpy(&length, &file[8], start - 8);
    if (length > file.size() - start) {
        refuse_header();
    }
    const std::string_view header = file.substr(start, length);
    const std::string_view descr = header_value(header, "descr");
    const Dtype& dtype = dtype_in(descr);
    ArrayLayout layout{dtype.type, dtype.scalars, start + length, descr[1] == '>'};

    std::string_view shape = header_value(header, "shape");
    if (!shape.starts_with('(') || shape.find(')') == std::string_view::npos) {
        refuse_header();
    }
    std::vector<std::size_t> long_axes;
    for (shape = trim(shape.substr(1, shape.find(')') - 1)); !shape.empty();) {
        std::size_t extent = 0;
        const auto [end, error] = std::from_chars(shape.data(), shape.data() + shape.size(), extent);
        if (error != std::errc{} || __builtin_mul_overflow(layout.count, extent, &layout.count)) {
            refuse_header();
        }
        long_axes.insert(long_axes.end(), extent > 1 ? 1 : 0, extent);
        shape.remove_prefix(std::min(shape.size(), shape.find_first_not_of("L, ", end - shape.data())));
    }
    const std::string_view order = header_value(header, "fortran_order");
    if (!order.starts_with("False") && !order.starts_with("True")) {
        refuse_header();
    }
    if (order.starts_with("True") && long_axes.size() > 1 && layout.count > 0) {
        layout.fortran_axes = std::move(long_axes);
    }
    const std::size_t bytes = file.size() - layout.offset;
    if (bytes / size_of(layout.type) != layout.count || bytes % size_of(layout.type) != 0) {
        throw InputError("has {} bytes of data, but its header promises {} {} values; it was cut short or added to",
                         bytes, layout.count, name_of(layout.type));
    }
    return layout;
}

void copy_array(std::string_view file, const ArrayLayout& layout, std::span<std::byte> array) {
    file.remove_prefix(layout.offset);
    if (layout.fortran_axes.empty()) {
        std::ranges::copy(std::as_bytes(std::span(file)), array.begin());
    } else {
        // Both parts of a complex number move together.
        const std::size_t count =
            std::reduce(layout.fortran_axes.begin(), layout.fortran_axes.end(), std::size_t{1}, std::multiplies());
        constexpr std::array by_size = {reverse_axes<1>, reverse_axes<2>, reverse_axes<4>, reverse_axes<8>,
                                        reverse_axes<16>};
        by_size.at(std::countr_zero(array.size() / count))(file.data(), array.data(), layout.fortran_axes, count);
    }
    for (std::size_t at = 0; layout.big_endian && at < array.size(); at += size_of(layout.type)) {
        std::ranges::reverse(array.subspan(at, size_of(layout.type)));
    }
}

std::string npy_header(Scalar type, std::size_t count, std::string_view comment) {
    const auto* dtype = std::ranges::find(dtypes, type == Scalar::bfloat16 ? Scalar::uint16 : type, &Dtype::type);
    // Padded so that the data starts at byte 128.
    constexpr char length = 118;
    const std::string fields =
        fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},), }}{}", dtype->code, count, comment);
    return std::string(npy_magic) + std::string{1, 0, length, 0} + fmt::format("{:<{}}\n", fields, length - 1);
}

} // namespace gputune
