#include "profiler/replay/json_faults.hpp"
#include <algorithm>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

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

MendedJson repair_python_json(std::string_view text) {
    MendedJson mended;
    constexpr std::size_t room_to_grow = 4096;
    mended.text.reserve(text.size() + text.size() / 8 + room_to_grow);
    std::size_t copied = 0;
    std::ptrdiff_t depth = 0;
    bool quoted = false;
    std::size_t outer_key = 0; // Where the last text at the top level starts.
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (quoted) {
            quoted = letter != '"';
            at += letter == '\\' ? 1 : 0;
        } else if (letter == '"') {
            quoted = true;
            outer_key = depth == 1 ? at : outer_key;
        } else if (letter == 'N' || letter == 'I' || letter == '-') {
            for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
                if (text.substr(at).starts_with(word)) {
                    mended.text.append(text, copied, at - copied).append("\"").append(word).append("\"");
                    copied = at + word.size();
                    at = copied - 1;
                    break;
                }
            }
        } else {
            depth += letter == '{' || letter == '[' ? 1 : letter == '}' || letter == ']' ? -1 : 0;
        }
    }
    std::string_view rest = text.substr(copied);
    rest = rest.substr(0, rest.find_last_not_of(" \t\r\n") + 1);
    rest.remove_suffix(rest.ends_with(',') ? 1 : 0);
    mended.was_open = depth == 2 && !quoted && text.substr(outer_key).starts_with("\"cache\"") &&
                      (rest.ends_with('}') || rest.ends_with('{'));
    mended.text.append(mended.was_open ? rest : text.substr(copied)).append(mended.was_open ? "}}" : "");
    return mended;
}

// simdjson is fast because it keeps no positions, so a text that it refuses is read once more by a parser that does.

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
