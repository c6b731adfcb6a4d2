#include "tuner/engine/compare/job_shape.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/job_keys.hpp"
#include "profiler/job/read/yaml_tree.hpp"
#include "tuner/engine/output_guard.hpp"

#include <algorithm>
#include <array>
#include <fstream>

namespace gputune::gate {
namespace {

/// Other formats have one or two of these keys by chance. A job has at least the first four.
constexpr std::array<std::string_view, 5> telling_keys = {"source", "kernel", "block", "grid", "arguments"};
constexpr std::string_view t1_key = "KernelSpecification";
/// One sign each: a key from `telling_keys`, the name of a .cu file, and having only valid job keys.
constexpr std::ptrdiff_t signs_needed = 4;

bool is_nearly(std::string_view word, std::string_view key) {
    const std::size_t distance = edit_distance(word, key);
    return distance <= 1 || (distance == 2 && (key.size() > 5 || std::ranges::is_permutation(word, key)));
}

std::span<const YamlNode> entries_if_map(const YamlNode& node) {
    return node.kind == YamlNode::Kind::map ? node.entries() : std::span<const YamlNode>();
}

/// A job of several steps has some of the keys at the top, and the rest in each step.
bool has_signs_of_a_job(const YamlNode& root, const YamlNode& step) {
    const auto has = [&](const auto& test) {
        return std::ranges::any_of(entries_if_map(root), test) || std::ranges::any_of(entries_if_map(step), test);
    };
    const auto has_key = [&](std::string_view key) {
        return has([&](const YamlNode& entry) { return is_nearly(entry.key, key); });
    };
    const std::vector<std::string> known = keys_of(JobSection::job);
    const bool only_job_keys = std::ranges::all_of(entries_if_map(root), [&](const YamlNode& entry) {
        return std::ranges::any_of(known, [&](const std::string& key) { return is_nearly(entry.key, key); });
    });
    const bool names_cuda = has([](const YamlNode& entry) { return ending_of(entry.scalar).starts_with(".cu"); });
    const std::ptrdiff_t signs = std::ranges::count_if(telling_keys, has_key) + (only_job_keys ? 1 : 0);
    // Records of a launch have a kernel, a block and a grid too, so a file that names no source needs every other sign.
    return names_cuda || has_key("source") ? signs + (names_cuda ? 1 : 0) >= signs_needed : signs > signs_needed;
}

bool has_shape_of_a_job(const YamlNode& root) {
    const auto completes_it = [&](const YamlNode& step) { return has_signs_of_a_job(root, step); };
    return completes_it(root) || std::ranges::any_of(entries_if_map(root), [&](const YamlNode& entry) {
               return is_nearly(entry.key, t1_key) ||
                      (is_nearly(entry.key, "steps") && std::ranges::any_of(entry.items(), completes_it));
           });
}

/// The fallback for a malformed or oversized file. Plain text does not show nesting, so the test is stricter.
bool has_words_of_a_job(const fs::path& file) {
    std::string start(job_limits::file_bytes, '\0');
    std::ifstream(file).read(start.data(), std::ssize(start));
    // Strip these characters, so that a key reads the same in YAML, JSON and UTF-16, however it is quoted.
    std::erase_if(start, [](unsigned char letter) { return letter <= ' ' || letter == '"' || letter == '\''; });
    const auto has_key = [&](std::string_view key) { return start.find(std::string(key) + ":") != std::string::npos; };
    const auto keys = std::ranges::count_if(telling_keys, has_key);
    const bool names_cuda = has_key("source") && start.find(".cu") != std::string::npos;
    return has_key(t1_key) || keys == std::ssize(telling_keys) || (names_cuda && keys + 1 >= signs_needed);
}

} // namespace

bool has_ending_of_a_job(const fs::path& file) {
    const std::string ending = ending_of(file);
    return ending == ".yaml" || ending == ".yml" || ending == ".json";
}

bool is_meant_as_a_job(const fs::path& file, const Locator& locate) {
    const fs::path contents = locate(file);
    if (std::error_code absent; !fs::is_regular_file(contents, absent) || is_written_by_gputune(contents)) {
        return false;
    }
    try {
        return has_shape_of_a_job(parse_yaml(read_settings(contents, file, job_limits::file_bytes, ""), file));
    } catch (const InputError&) {
        // Check the extension too, since a text document may quote a job.
        return has_ending_of_a_job(file) && has_words_of_a_job(contents);
    }
}

} // namespace gputune::gate
