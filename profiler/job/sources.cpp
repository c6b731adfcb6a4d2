#include "profiler/job/sources.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>

namespace gputune {
namespace {

constexpr std::uintmax_t max_source_bytes = std::uintmax_t{64} << 20U;
constexpr std::size_t max_source_files = 10000;

class IncludeWalk {
public:
    IncludeWalk(std::vector<fs::path> folders, std::vector<Macro> macros, const Locator& locate)
        : folders_(std::move(folders)), macros_(std::move(macros)), locate_(locate) {}

    /// Whether there is such a file.
    bool add(const fs::path& path) {
        std::error_code absent;
        if (seen_.contains(path)) {
            return true;
        }
        const fs::path actual = locate_(path);
        if (!fs::is_regular_file(actual, absent)) {
            return false;
        }
        bytes_ += fs::file_size(actual);
        if (bytes_ > max_source_bytes || paths.size() == max_source_files) {
            throw InputError("{} takes the job's sources past the limit of {} in {} files", path.string(),
                             format_bytes(max_source_bytes), max_source_files);
        }
        std::string text = read_file(actual);
        constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
        text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
        seen_.insert(path);
        paths.push_back(path);
        texts.push_back(std::move(text));
        return true;
    }

    void follow_includes() {
        for (std::size_t file = 0; file < paths.size(); ++file) {
            scan(file);
            if (file + 1 == paths.size()) {
                follow_computed_includes();
            }
        }
    }

    std::vector<fs::path> paths;
    std::vector<std::string> texts;

private:
    void scan(std::size_t file) {
        const fs::path folder = paths[file].parent_path();
        std::vector<std::string> headers;
        for (const SourceToken& token : source_tokens(texts[file])) {
            if (!token.directive) {
                continue;
            }
            const Directive directive(token);
            if (directive.name == "define") {
                macros_.push_back({std::string(directive.operand(0)), std::string(directive.text_from(1))});
            } else if (directive.name == "include" && is_identifier(directive.operand(0))) {
                computed_.emplace_back(folder, directive.operand(0));
            } else if (directive.name == "include") {
                headers.emplace_back(directive.text_from(0));
            }
        }
        for (const std::string& header : headers) {
            include(folder, header);
        }
    }

    void follow_computed_includes() {
        for (const auto& [folder, name] : computed_) {
            for (const Macro& macro : macros_) {
                if (macro.name == name) {
                    include(folder, macro.value);
                }
            }
        }
    }

    /// `header` has its quotes or angle brackets.
    void include(const fs::path& beside, std::string_view header) {
        if (header.size() < 3 || (header[0] != '"' && header[0] != '<')) {
            return;
        }
        const fs::path name = header.substr(1, header.size() - 2);
        bool found = (header[0] == '"' || name.is_absolute()) && add((beside / name).lexically_normal());
        for (const fs::path& folder : folders_) {
            found = found || add((folder / name).lexically_normal());
        }
    }

    std::vector<fs::path> folders_;
    std::vector<Macro> macros_;
    const Locator& locate_;
    std::vector<std::pair<fs::path, std::string>> computed_;
    std::set<fs::path> seen_;
    std::uintmax_t bytes_ = 0;
};

fs::path common_folder(const fs::path& one, const fs::path& other) {
    fs::path common;
    for (auto a = one.begin(), b = other.begin(); a != one.end() && b != other.end() && *a == *b; ++a, ++b) {
        common /= *a;
    }
    return common;
}

bool declares(const std::vector<SourceToken>& tokens, std::size_t at) {
    static const std::set<std::string_view> type_words = {"int",    "unsigned", "long", "short",    "char",  "float",
                                                          "double", "bool",     "auto", "typename", "class", "uint"};
    if (at == 0 || at + 1 == tokens.size()) {
        return false;
    }
    const std::string_view before = tokens[at - 1].text;
    const bool after_type = type_words.contains(before) || (is_identifier(before) && before.ends_with("_t"));
    return after_type && std::string_view(",)=;>[{").find(tokens[at + 1].text) != std::string_view::npos;
}

} // namespace

LoadedSources load_sources(const fs::path& folder, const ProgramSpec& program, const std::vector<Macro>& macros,
                           const Locator& locate) {
    // Links are resolved here, so that ".." in an #include can be taken at its word.
    std::vector<fs::path> folders;
    folders.reserve(program.include.size());
    for (const std::string& name : program.include) {
        folders.push_back(fs::weakly_canonical(folder / name));
    }
    const fs::path written = folder / program.source;
    const fs::path main_file = fs::weakly_canonical(written.parent_path()) / written.filename();
    IncludeWalk walk(folders, macros, locate);
    if (!walk.add(main_file)) {
        throw InputError("{}: there is no source file {} (paths are relative to the job's file)", program.place,
                         main_file.string());
    }
    walk.follow_includes();

    fs::path root = main_file.parent_path();
    for (const fs::path& path : walk.paths) {
        root = common_folder(root, path.parent_path());
    }
    for (const fs::path& path : folders) {
        root = common_folder(root, path);
    }
    LoadedSources loaded{.paths = walk.paths};
    Hasher contents;
    Hasher layout;
    for (std::size_t file = 0; file < walk.paths.size(); ++file) {
        loaded.sources.files.push_back({walk.paths[file].lexically_relative(root), std::move(walk.texts[file])});
        contents.add(loaded.sources.files.back().text);
        layout.add(loaded.sources.files.back().name);
    }
    for (const fs::path& path : folders) {
        layout.add(loaded.sources.include_directories.emplace_back(path.lexically_relative(root)));
    }
    loaded.contents = contents.finish();
    loaded.sources.hash = layout.add(loaded.contents).finish();
    return loaded;
}

void check_parameter_macros(const Sources& sources, const std::vector<std::string>& tuned,
                            const std::vector<std::string>& fixed) {
    std::set<std::string, std::less<>> defined(tuned.begin(), tuned.end());
    const auto is_tuned = [names = defined](std::string_view name) { return names.contains(name); };
    defined.insert(fixed.begin(), fixed.end());
    for (const SourceFile& file : sources.files) {
        const auto mentions = [&](const std::string& name) { return file.text.find(name) != std::string::npos; };
        if (std::ranges::none_of(tuned, mentions)) {
            continue;
        }
        const std::vector<SourceToken> tokens = source_tokens(file.text);
        Conditionals conditionals(defined);
        for (std::size_t at = 0; at < tokens.size(); ++at) {
            const SourceToken& token = tokens[at];
            if (token.directive) {
                const Directive directive(token);
                conditionals.follow(directive);
                if ((directive.name == "define" || directive.name == "undef") && is_tuned(directive.operand(0)) &&
                    conditionals.reach() != Conditionals::Reach::never) {
                    throw InputError("{0}:{1}: this #{2} redefines the parameter {3}, so every configuration would run "
                                     "the same code. Put it between '#ifndef {3}' and '#endif', or, if the source "
                                     "means something else by {3}, write '{3}: {{values: [...], macro: false}}'",
                                     file.name, token.line, directive.name, directive.operand(0));
                }
            } else if (is_tuned(token.text) && conditionals.reach() == Conditionals::Reach::always &&
                       declares(tokens, at)) {
                throw InputError("{0}:{1}: the source declares {2}, which clashes with the macro of the parameter {2}. "
                                 "If the launch alone needs it, write '{2}: {{values: [...], macro: false}}'; if it "
                                 "is a template's argument, name it in 'kernel:'",
                                 file.name, token.line, token.text);
            }
        }
    }
}

} // namespace gputune
