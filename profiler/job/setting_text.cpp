#include "profiler/job/setting_text.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/expression/expression.hpp"
#include <charconv>
#include <cmath>
#include <map>

namespace gputune {

Setting parse_setting(std::string_view text, const std::string& place) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos || equals == 0) {
        throw InputError("{} takes NAME=VALUE, and '{}' is not that", place, text);
    }
    const Expression value(std::string(trim(text.substr(equals + 1))), place);
    return {std::string(trim(text.substr(0, equals))),
            value.names().empty() ? value.value(Scope()) : Value(value.text())};
}

double parse_duration_ms(const std::string& text, std::string_view subject) {
    static const std::map<std::string_view, double> units = {{"", 1e3},  {"ms", 1},    {"s", 1e3},
                                                             {"m", 6e4}, {"min", 6e4}, {"h", 3.6e6}};
    double number = 0;
    const char* end = text.data() + text.size();
    const auto unit = units.find(trim({std::from_chars(text.data(), end, number).ptr, end}));
    if (unit == units.end() || !std::isfinite(number) || number <= 0) {
        throw InputError("{} takes a time above zero, such as 250ms, 90s, 5m or 1h, and '{}' is not one", subject,
                         text);
    }
    return number * unit->second;
}

} // namespace gputune
