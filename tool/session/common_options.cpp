#include "tool/common_options.hpp"

#include "db/store.hpp"
#include "profiler/base/text.hpp"

#include <charconv>
#include <cmath>
#include <map>

namespace gputune {

Option CommonOptions::device_option() {
    return {"--device", "DEVICE", "cuda:N, cpu or cpu:N (default: the first GPU)", &device};
}

Option CommonOptions::db_option() {
    return {"--db", "FILE", "The store (default: $GPUTUNE_DB, else ./gputune.db)", &db_};
}

Option CommonOptions::set_option() {
    return {"--set", "NAME=VALUE", "Override one of the job's constants", &sets};
}

Option CommonOptions::json_option() {
    return {"--json", "", "Print one JSON object", &json};
}

Option CommonOptions::timeout_option() {
    return {"--timeout", "TIME", "How long one launch may take (default: 10s)", &timeout_};
}

std::string CommonOptions::store_path() const {
    return db_.empty() ? default_store_path() : db_;
}

double CommonOptions::timeout_ms() const {
    return parse_duration_ms(timeout_, "--timeout");
}

double parse_duration_ms(const std::string& text, std::string_view flag) {
    static const std::map<std::string_view, double> units = {{"", 1e3},  {"ms", 1},    {"s", 1e3},
                                                             {"m", 6e4}, {"min", 6e4}, {"h", 3.6e6}};
    double number = 0;
    const char* end = text.data() + text.size();
    const auto unit = units.find(trim({std::from_chars(text.data(), end, number).ptr, end}));
    if (unit == units.end() || !std::isfinite(number) || number <= 0) {
        throw InputError("{} takes a time above zero, such as 250ms, 90s, 5m or 1h, and '{}' is not one", flag, text);
    }
    return number * unit->second;
}

} // namespace gputune
