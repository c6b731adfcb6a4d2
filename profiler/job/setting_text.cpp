#include "profiler/job/setting_text.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/expression/expression.hpp"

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

} // namespace gputune
