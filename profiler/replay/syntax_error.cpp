// simdjson is fast because it keeps no positions, so a text that it refuses is read once more by a parser that does.

#include "profiler/replay/syntax_error.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

class FaultFinder : public nlohmann::detail::json_sax_acceptor<nlohmann::json> {
public:
    bool parse_error(std::size_t position, const std::string& /*token*/, const nlohmann::json::exception& error) {
        offset = position;
        cause = error.what();
        return false;
    }

    std::size_t offset = 0;
    std::string cause;
};

} // namespace

std::string describe_syntax_error(std::string_view text) {
    FaultFinder finder;
    if (nlohmann::json::sax_parse(text, &finder)) {
        return {};
    }
    const std::string_view before = text.substr(0, finder.offset);
    const std::string place = fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1,
                                          before.size() - (before.rfind('\n') + 1));
    if (finder.offset > text.size()) {
        return place + ": the file ends in the middle of its JSON. It was cut short; copy it again, or, in a cache "
                       "file, remove the last line";
    }
    const std::size_t dash = finder.cause.find(" - ");
    return fmt::format("{}: not JSON: {:.200}", place, finder.cause.substr(dash == std::string::npos ? 0 : dash + 3));
}

} // namespace gputune
