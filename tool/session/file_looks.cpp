#include "tool/session/file_looks.hpp"

#include "profiler/job/job_limits.hpp"
#include "profiler/job/yaml_tree.hpp"

#include <fstream>

namespace gputune {
namespace {

bool is_settings_file(const fs::path& name, const fs::path& contents) {
    const fs::path type = name.extension();
    std::error_code unreadable;
    return (type == ".yaml" || type == ".yml" || type == ".json") && fs::is_regular_file(contents, unreadable);
}

/// Nothing for a file that no job could be, for its syntax or its size.
std::optional<YamlNode> parsed(const fs::path& file) {
    try {
        return parse_yaml(read_settings(file, file, job_limits::file_bytes, ""), file);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

bool has_key(const YamlNode& root, std::string_view key) {
    return root.kind == YamlNode::Kind::map && root.find(key) != nullptr;
}

bool has_keys_of_a_job(const YamlNode& root) {
    return has_key(root, "KernelSpecification") || (has_key(root, "source") && has_key(root, "kernel")) ||
           (has_key(root, "steps") && (has_key(root, "source") || has_key(root, "buffers")));
}

bool is_a_database(const fs::path& file) {
    std::string start(15, '\0');
    std::error_code unreadable;
    return fs::is_regular_file(file, unreadable) && std::ifstream(file).read(start.data(), std::ssize(start)) &&
           start == "SQLite format 3";
}

} // namespace

bool looks_like_a_job(const fs::path& file, const Locator& locate) {
    if (!is_settings_file(file, locate(file))) {
        return false;
    }
    if (const std::optional<YamlNode> root = parsed(locate(file))) {
        return has_keys_of_a_job(*root);
    }
    // Without these a key reads the same in YAML and JSON, however it is quoted, and in UTF-16.
    std::string text = read_file(locate(file));
    std::erase_if(text, [](unsigned char letter) { return letter <= ' ' || letter == '"' || letter == '\''; });
    const auto has = [&](std::string_view key) { return text.find(key) != std::string::npos; };
    return has("KernelSpecification:") || (has("kernel:") && has("source:"));
}

void refuse_to_replace_input(const fs::path& output, std::string_view flag) {
    const YamlNode root = is_settings_file(output, output) ? parsed(output).value_or(YamlNode{}) : YamlNode{};
    // What gputune writes has a "schema", and may have "tasks".
    const std::string_view kind = has_key(root, "tasks") && !has_key(root, "schema") ? "workload"
                                  : has_keys_of_a_job(root)                          ? "job"
                                  : is_a_database(output)                            ? "store"
                                                                                     : "";
    if (!kind.empty()) {
        throw InputError("{} is a {}, which {} would write over: name another file", output.string(), kind, flag);
    }
}

} // namespace gputune
