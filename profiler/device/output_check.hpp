#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace gputune {

/// How one buffer or variable passed verification.
struct OutputCheck {
    enum class Kind : std::uint8_t { elements, sum, none, sorted, unchanged };
    enum class Limit : std::uint8_t { exact, rounding, tolerance };
    static constexpr std::array<std::string_view, 5> kind_names = {"elements", "sum", "none", "sorted", "unchanged"};
    static constexpr std::array<std::string_view, 3> limit_names = {"exact", "rounding", "tolerance"};

    std::string name;
    Kind kind = Kind::none;
    Limit limit = Limit::exact;
    std::string against; ///< "`expect`", "the default configuration".
    std::uint64_t count = 0;
    std::uint64_t written = 0; ///< Where there is a fill, only elements that end with another value count.
    double error_share = 0;    ///< The largest error as a share of what is allowed.
};

} // namespace gputune
