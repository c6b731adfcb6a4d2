#include "profiler/job/resolve/sources.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/macro_table.hpp"
#include "profiler/job/source_text.hpp"

#include <algorithm>

namespace gputune {
namespace {

constexpr std::uintmax_t max_source_bytes = std::uintmax_t{64} << 20U;
constexpr std::size_t max_source_files = 10000;

/// Resolves ".." as the OS does: after a link to a folder, it leads to the parent of the link's target.
fs::path resolve_dot_dot(const fs::path& path, const Locator& locate) {
    fs::path reached;
    for (const fs::path& part : path) {
        if (part == "..") {
            const fs::path real = locate.folder(reached);
            const bool is_link = real != locate.folder(reached.parent_path()) / reached.filename();
            reached = (is_link ? real : reached).parent_path();
        } else if (part != "." && !part.empty()) {
            reached /= part;
        }
    }
    return reached;
}

/// Where a file names a header, in an #include or a __has_include.
struct Mention {
    std::size_t file = 0;
    int line = 0;
    std::size_t offset = 0;
    std::string header; ///< With its quotes or angle brackets, or the macros that make them.
    bool next = false;  ///< As in #include_next, which passes over some folders.
};

bool is_header_name(std::string_view text) {
    return text.size() > 2 &&
           ((text.front() == '"' && text.back() == '"') || (text.front() == '<' && text.back() == '>'));
}

/// What is in the brackets after the operand `at`.
std::string_view argument_after(const Directive& directive, std::size_t at) {
    int depth = 0;
    for (std::size_t end = at + 1; directive.operand(at + 1) == "(" && end < directive.operands.size(); ++end) {
        depth += directive.operand(end) == "(" ? 1 : directive.operand(end) == ")" ? -1 : 0;
        if (depth == 0) {
            return end > at + 2 ? text_between(directive.operands[at + 2], directive.operands[end - 1]) : "";
        }
    }
    return "";
}

/// The compiler gets copies of the files, in folders without links. An #include that would resolve differently there is
/// rewritten in the copy.
class IncludeWalk {
public:
    IncludeWalk(std::vector<fs::path> folders, const std::vector<Macro>& macros, const Locator& locate)
        : folders_(std::move(folders)), locate_(locate) {
        for (const Macro& macro : macros) {
            macros_.define(macro.name + " " + macro.value);
        }
    }

    /// Returns false if there is no such file.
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
        std::string text(without_byte_order_mark(read_file(actual)));
        seen_.insert(path);
        contents.add(text);
        tokens.add(hash_of_tokens(text));
        paths.push_back(path);
        texts.push_back(std::move(text));
        return true;
    }

    /// As -include does: the header is looked for in `folder`, and then as one in angle brackets is.
    void include_first(const std::vector<std::string>& headers, const fs::path& folder) {
        std::string lines;
        for (const fs::path name : headers) {
            std::error_code absent;
            const bool near =
                name.is_absolute() || fs::is_regular_file(locate_(resolve_dot_dot(folder / name, locate_)), absent);
            lines += near ? fmt::format("#include \"{}\"\n", (folder / name).string())
                          : fmt::format("#include <{}>\n", name.string());
            for (Hasher* hasher : {&contents, &tokens}) {
                hasher->add((name.is_absolute() ? name.filename() : name).string());
            }
        }
        texts.front().insert(0, lines.empty() ? "" : lines + std::string(first_line_mark) + "\n");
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
    Hasher contents; ///< Hashes the files before any rewriting.
    Hasher tokens;
    std::vector<std::string> rewritten;

private:
    void scan(std::size_t file) {
        std::vector<Mention> mentions;
        for (const SourceToken& token : source_tokens(texts[file])) {
            if (!token.directive) {
                continue;
            }
            const auto note = [&](std::string_view word, std::string_view header) {
                if (!header.empty()) {
                    (is_header_name(header) ? mentions : computed_)
                        .push_back({file, token.line, static_cast<std::size_t>(header.begin() - texts[file].c_str()),
                                    std::string(header), word.ends_with("_next")});
                }
            };
            const Directive directive(token);
            if (directive.name == "define") {
                macros_.define(directive.text_from(0));
            } else if (directive.name.starts_with("include") || directive.name == "import") {
                note(directive.name, directive.text_from(0));
            }
            for (std::size_t at = 0; at < directive.operands.size(); ++at) {
                if (directive.operand(at).starts_with("__has_include")) {
                    note(directive.operand(at), argument_after(directive, at));
                }
            }
        }
        const std::size_t first_size = texts[file].size();
        for (const Mention& mention : mentions) {
            if (const auto target = include(mention, mention.header)) {
                rewritten.push_back('"' + target->lexically_relative(paths[file].parent_path()).string() + '"');
                texts[file].replace(mention.offset + texts[file].size() - first_size, mention.header.size(),
                                    rewritten.back());
            }
        }
    }

    void follow_computed_includes() {
        for (const Mention& mention : computed_) {
            for (const std::string& header : macros_.expansions(mention.header)) {
                if (const auto target = is_header_name(header) ? include(mention, header) : std::nullopt) {
                    throw InputError("{}:{}: {} stands for {}, and a macro cannot name a header by its whole path or "
                                     "by '..' from a linked folder. Have it say \"{}\", and list {} under 'include:'",
                                     paths[mention.file].string(), mention.line, mention.header, header,
                                     target->filename().string(), target->parent_path().string());
                }
            }
        }
    }

    /// Adds the header, and returns its path if that spelling would not reach its copy.
    std::optional<fs::path> include(const Mention& mention, std::string_view header) {
        const fs::path name = header.substr(1, header.size() - 2);
        if (name.is_absolute()) {
            std::error_code absent;
            const fs::path path = locate_.folder(name.parent_path()) / name.filename();
            // A revision that lacks the file must not fall back to the working tree's.
            return add(path) || fs::is_regular_file(path, absent) ? std::optional(path) : std::nullopt;
        }
        std::vector<fs::path> folders = folders_;
        folders.insert(folders.begin(), header[0] == '"' ? 1 : 0, paths[mention.file].parent_path());
        for (const fs::path& folder : folders) {
            if (const fs::path path = resolve_dot_dot(folder / name, locate_); add(path) && !mention.next) {
                return path == (folder / name).lexically_normal() ? std::nullopt : std::optional(path);
            }
        }
        return std::nullopt;
    }

    std::vector<fs::path> folders_;
    MacroTable macros_;
    const Locator& locate_;
    std::vector<Mention> computed_;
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
    // Links are resolved here, so that ".." in an #include can be resolved lexically.
    std::vector<fs::path> folders;
    folders.reserve(program.include.size());
    for (const std::string& name : program.include) {
        folders.push_back(locate.folder(folder / name));
    }
    const fs::path written = folder / program.source;
    const fs::path main_file = locate.folder(written.parent_path()) / written.filename();
    IncludeWalk walk(folders, macros, locate);
    if (!walk.add(main_file)) {
        throw InputError("{}: there is no source file {} (paths are relative to the job's file)", program.place,
                         main_file.string());
    }
    if (walk.texts.front().starts_with("\xff\xfe") || walk.texts.front().starts_with("\xfe\xff")) {
        throw InputError("{}: {} is UTF-16, which the compiler cannot read; save it as UTF-8", program.place,
                         program.source);
    }
    walk.include_first(program.first_headers, folder);
    walk.follow_includes();

    fs::path root = main_file.parent_path();
    for (const fs::path& path : walk.paths) {
        root = common_folder(root, path.parent_path());
    }
    for (const fs::path& path : folders) {
        root = common_folder(root, path);
    }
    LoadedSources loaded{.paths = walk.paths};
    Hasher layout;
    for (const std::string& header : walk.rewritten) {
        layout.add(header);
    }
    for (std::size_t file = 0; file < walk.paths.size(); ++file) {
        loaded.sources.files.push_back({walk.paths[file].lexically_relative(root), std::move(walk.texts[file])});
        layout.add(loaded.sources.files.back().name);
    }
    for (const fs::path& path : folders) {
        layout.add(loaded.sources.include_directories.emplace_back(path.lexically_relative(root)));
    }
    loaded.contents = walk.contents.finish();
    loaded.tokens = walk.tokens.finish();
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
