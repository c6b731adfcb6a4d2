#include "profiler/device/source_tree.hpp"

#include "profiler/base/text.hpp"
#include <algorithm>
#include <fmt/core.h>

namespace gputune {
namespace {

/// Every source edit creates a new folder, so unused folders are swept whenever one is created.
fs::path folder_for(const Hash& sources) {
    fs::path folder = cache_directory("sources") / sources;
    std::error_code absent;
    fs::last_write_time(folder, fs::file_time_type::clock::now(), absent);
    return absent ? swept_cache_directory("sources") / sources : folder;
}

std::string_view skip_blanks_and_comments(std::string_view text) {
    const auto skip_past = [&](std::string_view end) {
        const std::size_t at = text.find(end, 2);
        text = at == std::string_view::npos ? "" : text.substr(at + end.size());
    };
    for (text = trim(text); text.starts_with("//") || text.starts_with("/*"); text = trim(text)) {
        skip_past(text.starts_with("//") ? "\n" : "*/");
    }
    return text;
}

} // namespace

SourceTree::SourceTree(const Sources& sources)
    : root_(folder_for(sources.hash)), main_file_(root_ / sources.files.front().name) {
    for (const std::string& folder : sources.include_directories) {
        include_options_.push_back("-I" + (root_ / folder).string());
        // An include that climbs out of a folder with "../" needs that folder to exist.
        fs::create_directories(root_ / folder);
    }
    for (const SourceFile& file : sources.files) {
        const fs::path path = root_ / file.name;
        // A power failure can leave a file with missing contents.
        if (std::error_code absent; fs::file_size(path, absent) != file.text.size()) {
            fs::create_directories(path.parent_path());
            write_file(path, file.text);
        }
    }
}

std::string SourceTree::with_user_names(std::string log) const {
    const std::string prefix = root_.string() + "/";
    for (std::size_t at = log.find(prefix); at != std::string::npos; at = log.find(prefix, at)) {
        log.erase(at, prefix.size());
    }
    return log;
}

std::vector<std::string> leading_library_headers(const Sources& sources) {
    std::vector<std::string> headers;
    std::string_view text = skip_blanks_and_comments(sources.files.front().text);
    while (text.starts_with("#include") && trim(text.substr(8)).starts_with('<') &&
           text.find('>') != std::string_view::npos) {
        const std::size_t start = text.find('<') + 1;
        const std::string header(text.substr(start, text.find('>') - start));
        if (std::ranges::any_of(sources.files,
                                [&](const SourceFile& file) { return ("/" + file.name).ends_with("/" + header); })) {
            break;
        }
        headers.push_back(header);
        text = skip_blanks_and_comments(text.substr(start + header.size() + 1));
    }
    return headers;
}

std::string unroll_constants(const Sources& sources, const std::vector<Macro>& macros) {
    std::string pragmas;
    for (const SourceFile& file : sources.files) {
        for (const std::string_view line : split_lines(file.text)) {
            pragmas += has_word(line, "pragma") && has_word(line, "unroll") ? std::string(line) + "\n" : "";
        }
    }
    std::string constants;
    for (const auto& [name, value] : macros) {
        if (has_word(pragmas, name) && !value.empty() && value.find_first_not_of("0123456789") == std::string::npos) {
            constants += fmt::format("constexpr int {} = {};\n", name, value);
        }
    }
    return constants;
}

} // namespace gputune
