#include "profiler/replay/python_json.hpp"

namespace gputune {

MendedJson mend_python_json(std::string_view text) {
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

} // namespace gputune
