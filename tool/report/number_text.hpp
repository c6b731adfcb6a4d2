#pragma once

#include <array>
#include <charconv>
#include <string_view>

namespace gputune {

/// The shortest digits that read back as the number. It allocates nothing, for formats that write millions.
class NumberText {
public:
    template <class Number>
    explicit NumberText(Number number)
        : length_(std::to_chars(digits_.begin(), digits_.end(), number).ptr - digits_.begin()) {}

    [[nodiscard]] std::string_view view() const { return {digits_.data(), length_}; }

private:
    std::array<char, 32> digits_{};
    std::size_t length_;
};

} // namespace gputune
