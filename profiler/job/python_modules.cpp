#include "profiler/job/python_modules.hpp"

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
    return {{"PYTHONPYCACHEPREFIX", bytecode}, {"PYTHONDONTWRITEBYTECODE", ""}};
}

std::vector<fs::path> compiled_modules(const fs::path& bytecode) {
    std::vector<fs::path> modules;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(bytecode)) {
        // Python compiles /a/b.py into BYTECODE/a/b.cpython-311.pyc.
        const std::string name = entry.path().filename();
        const fs::path source =
            "/" / entry.path().parent_path().lexically_relative(bytecode) / (name.substr(0, name.find('.')) + ".py");
        const bool installed = std::ranges::any_of(source, [](const fs::path& part) {
            return part.native().starts_with("python3.") || part == "site-packages" || part == "dist-packages";
        });
        if (name.ends_with(".pyc") && !installed && fs::is_regular_file(source)) {
            modules.push_back(source.lexically_normal());
        }
    }
    return modules;
}

} // namespace gputune
