#include "profiler/job/npy.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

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

/// The header is a Python dict. This is the rest of it, from a key's value on.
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
    int long_axes = 0;
    for (shape = trim(shape.substr(1, shape.find(')') - 1)); !shape.empty();) {
        std::size_t extent = 0;
        const auto [end, error] = std::from_chars(shape.data(), shape.data() + shape.size(), extent);
        if (error != std::errc{} || __builtin_mul_overflow(layout.count, extent, &layout.count)) {
            refuse_header();
        }
        long_axes += extent > 1 ? 1 : 0;
        shape.remove_prefix(std::min(shape.size(), shape.find_first_not_of("L, ", end - shape.data())));
    }
    if (long_axes > 1 && !header_value(header, "fortran_order").starts_with("False")) {
        throw InputError("is in Fortran order, so it is unclear which order the kernel expects; save "
                         "a.ravel(order='C') for rows, or a.ravel(order='F') for columns");
    }
    const std::size_t bytes = file.size() - layout.offset;
    if (bytes / size_of(layout.type) != layout.count || bytes % size_of(layout.type) != 0) {
        throw InputError("has {} bytes of data, but its header promises {} {} values; it was cut short or added to",
                         bytes, layout.count, name_of(layout.type));
    }
    return layout;
}

std::string npy_header(Scalar type, std::size_t count) {
    const auto* dtype = std::ranges::find(dtypes, type == Scalar::bfloat16 ? Scalar::uint16 : type, &Dtype::type);
    // Padded so that the data starts at byte 128.
    constexpr char length = 118;
    const std::string fields =
        fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({},), }}", dtype->code, count);
    return std::string(npy_magic) + std::string{1, 0, length, 0} + fmt::format("{:<{}}\n", fields, length - 1);
}

} // namespace gputune
