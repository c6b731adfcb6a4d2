#include "tool/output/terminal.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>

namespace gputune {
namespace {

std::size_t characters_in(const std::string& text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

} // namespace

bool is_terminal(std::FILE* stream) {
    return ::isatty(::fileno(stream)) == 1 && environment_variable("TERM") != "dumb";
}

std::string styled(std::string_view text, Style style, std::FILE* stream) {
    if (!is_terminal(stream) || environment_variable("NO_COLOR")) {
        return std::string(text);
    }
    return fmt::format("\033[{}m{}\033[0m", static_cast<int>(style), text);
}

void say(std::string_view message) {
    // On a terminal, first erase any progress bar on this line.
    const std::string line = fmt::format("{}{}\n", is_terminal(stderr) ? "\r\033[K" : "", message);
    std::fwrite(line.data(), 1, line.size(), stderr);
}

void show_progress(std::string_view line) {
    std::fputs(fmt::format("\r{}\033[K", line).c_str(), stderr);
}

void flush_results() {
    if (std::fflush(stdout) != 0) {
        throw_errno("cannot write the results");
    }
    if (std::ferror(stdout) != 0) {
        throw SystemError("cannot write the results");
    }
}

void print_json(const Json& fields) {
    Json answer = {{"schema", 1}};
    answer.update(fields);
    fmt::print("{}\n", json_text(answer, is_terminal(stdout) ? 2 : -1));
}

Table::Table(std::vector<std::string> headings) {
    for (std::string& heading : headings) {
        to_the_right_.push_back(heading.starts_with('>'));
        heading.erase(0, to_the_right_.back() ? 1 : 0);
    }
    rows_.push_back(std::move(headings));
}

void Table::add(std::vector<std::string> row) {
    row.resize(to_the_right_.size());
    rows_.push_back(std::move(row));
}

std::string Table::text(std::string_view indent) const {
    std::vector<std::size_t> widths(to_the_right_.size());
    for (const auto& row : rows_) {
        for (std::size_t column = 0; column < row.size(); ++column) {
            widths[column] = std::max(widths[column], characters_in(row[column]));
        }
    }
    std::string text;
    for (const auto& row : rows_) {
        std::string line(indent);
        for (std::size_t column = 0; column < row.size(); ++column) {
            const std::string padding(widths[column] - characters_in(row[column]), ' ');
            line += (to_the_right_[column] ? padding + row[column] : row[column] + padding) + "  ";
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += (text.empty() ? styled(line, Style::faint) : line) + "\n";
    }
    return text;
}

} // namespace gputune
