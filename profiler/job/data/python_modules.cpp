#include "profiler/job/data/prepare_inputs.hpp"

#include "profiler/base/text.hpp"

#include <algorithm>
#include <sstream>

namespace gputune {
namespace {

/// The words of each simple statement. Strings are not understood, which at worst finds a module that is not used.
std::vector<std::vector<std::string>> python_statements(std::string_view script) {
    std::string text;
    bool in_brackets = false;
    for (std::string_view line : split_lines(without_byte_order_mark(script))) {
        line = trim(line.substr(0, line.find('#')));
        in_brackets = (in_brackets || (line.starts_with("from ") && line.find('(') != std::string_view::npos)) &&
                      line.find(')') == std::string_view::npos;
        text.append(line).push_back(in_brackets || line.ends_with('\\') ? ' ' : '\n');
    }
    std::ranges::replace_if(text, [](char letter) { return letter == ';' || letter == ':'; }, '\n');
    std::ranges::replace_if(
        text, [](char letter) { return std::string_view(",()\\").find(letter) != std::string_view::npos; }, ' ');
    std::vector<std::vector<std::string>> statements;
    for (const std::string_view statement : split_lines(text)) {
        std::istringstream words{std::string(statement)};
        statements.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
    }
    return statements;
}

/// Adds what importing `a.b.c` from `folder` may run, and returns where that module would be if it were a package.
fs::path add_module_files(std::vector<fs::path>& files, fs::path folder, const std::string& dotted_name) {
    std::istringstream parts(dotted_name);
    for (std::string part; std::getline(parts, part, '.');) {
        files.push_back(folder / (part + ".py"));
        files.push_back((folder /= part) / "__init__.py");
    }
    return folder;
}

/// Python compiles /a/b.py into BYTECODE/a/b.cpython-311.pyc. Returns those files relative to BYTECODE, with a single
/// entry for each folder that belongs to Python or to installed packages.
std::vector<fs::path> modules_and_libraries_in(const fs::path& bytecode) {
    std::vector<fs::path> found;
    std::error_code removed_meanwhile;
    for (fs::recursive_directory_iterator entry(bytecode, removed_meanwhile); entry != end(entry);
         entry.increment(removed_meanwhile)) {
        const fs::path& path = entry->path();
        const std::string name = path.filename();
        if (name.ends_with(".pyc") || name == "site-packages" || name == "dist-packages" ||
            (name.starts_with("python3.") && path.parent_path().filename().native().starts_with("lib"))) {
            found.push_back(path.lexically_relative(bytecode));
            entry.disable_recursion_pending();
        }
    }
    return found;
}

} // namespace

std::vector<fs::path> imported_files(std::string_view script, const fs::path& folder, const fs::path& top) {
    std::vector<fs::path> files;
    for (const std::vector<std::string>& words : python_statements(script)) {
        const bool from = words.size() > 3 && words[0] == "from" && words[2] == "import";
        if (!from && (words.empty() || words[0] != "import")) {
            continue;
        }
        fs::path package = top;
        if (from) {
            const std::size_t dots = std::min(words[1].find_first_not_of('.'), words[1].size());
            for (std::size_t level = 0; level < dots; ++level) {
                package = level == 0 ? folder : package.parent_path();
            }
            if (dots > 0) {
                files.push_back(package / "__init__.py");
            }
            package = add_module_files(files, package, words[1].substr(dots));
        }
        for (std::size_t at = from ? 3 : 1; at < words.size(); ++at) {
            if (words[at] != "as" && words[at - 1] != "as") {
                add_module_files(files, package, words[at]);
            }
        }
    }
    return files;
}

std::map<std::string, std::string> bytecode_environment(const fs::path& bytecode) {
    const fs::path cache = cache_directory("bytecode");
    for (const fs::path& library : modules_and_libraries_in(cache)) {
        if (std::error_code gone; fs::exists("/" / library, gone)) {
            fs::create_directories((bytecode / library).parent_path());
            fs::create_directory_symlink(cache / library, bytecode / library);
        } else {
            fs::remove_all(cache / library, gone);
        }
    }
    return {{"PYTHONPYCACHEPREFIX", bytecode}, {"PYTHONDONTWRITEBYTECODE", ""}};
}

std::vector<fs::path> collect_compiled_modules(const fs::path& bytecode) {
    const fs::path cache = cache_directory("bytecode");
    std::vector<fs::path> modules;
    for (const fs::path& path : modules_and_libraries_in(bytecode)) {
        const std::string name = path.filename();
        const fs::path source = "/" / path.parent_path() / (name.substr(0, name.find('.')) + ".py");
        if (name.ends_with(".pyc")) {
            modules.insert(modules.end(), fs::is_regular_file(source) ? 1 : 0, source);
        } else if (std::error_code another_run_was_first; !fs::is_symlink(bytecode / path)) {
            fs::create_directories((cache / path).parent_path(), another_run_was_first);
            fs::rename(bytecode / path, cache / path, another_run_was_first);
        }
    }
    return modules;
}

} // namespace gputune
