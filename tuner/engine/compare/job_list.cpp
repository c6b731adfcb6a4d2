#include "tuner/engine/compare/job_list.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/read/terms.hpp"
#include "tuner/engine/compare/git_revision.hpp"

#include "profiler/job/job_limits.hpp"
#include "profiler/job/read/load_job.hpp"
#include "profiler/job/read/yaml_tree.hpp"
#include "tuner/engine/output_guard.hpp"
#include <algorithm>
#include <array>
#include <fstream>
#include <queue>
#include <set>

namespace gputune::gate {
namespace {

/// Other formats have one or two of these keys by chance. A job has at least the first four.
constexpr std::array<std::string_view, 5> distinctive_keys = {"source", "kernel", "block", "grid", "arguments"};
constexpr std::string_view t1_key = "KernelSpecification";
/// One sign each: a key from `distinctive_keys`, the name of a .cu file, and having only valid job keys.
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
    const std::ptrdiff_t signs = std::ranges::count_if(distinctive_keys, has_key) + (only_job_keys ? 1 : 0);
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
    const auto keys = std::ranges::count_if(distinctive_keys, has_key);
    const bool names_cuda = has_key("source") && start.find(".cu") != std::string::npos;
    return has_key(t1_key) || keys == std::ssize(distinctive_keys) || (names_cuda && keys + 1 >= signs_needed);
}

/// A job's file or folder in each version. They differ where it is named through a link that has been retargeted.
struct VersionedPath {
    fs::path now;
    fs::path before;

    auto operator<=>(const VersionedPath&) const = default;
    [[nodiscard]] VersionedPath operator/(const fs::path& name) const { return {now / name, before / name}; }
};

/// Git, CMake, Python and caches keep copies of files in such folders, and those copies are not the project's jobs.
bool is_a_tools_folder(const fs::path& folder) {
    std::error_code absent;
    const auto has = [&](const char* marker) { return fs::exists(folder / marker, absent); };
    return folder.filename() == ".git" || has("CMakeCache.txt") || has("pyvenv.cfg") || has("CACHEDIR.TAG") ||
           fs::equivalent(folder, cache_directory("scratch").parent_path(), absent);
}

class JobFinder {
public:
    JobFinder(const Locator& working_tree, Revision* baseline)
        : working_tree_(working_tree), baseline_(baseline),
          saved_jobs_(baseline != nullptr ? baseline->jobs() : std::vector<fs::path>{}) {}

    void add_word(const std::string& word) {
        const fs::path path = fs::absolute(word);
        const std::size_t found = fs::is_regular_file(path) ? 0 : add_tree(path);
        if (found == 0 && fs::is_directory(path)) {
            throw InputError("the folder {} holds no job", word);
        }
        if (found == 0) {
            const VersionedPath folder = folder_at(path.parent_path());
            add_once(jobs, folder / path.filename());
            named.insert(folder.now / path.filename());
            add_once(folders_, folder);
        }
    }

    /// A shell's *.yaml cannot name a file that is gone, so naming all of a folder's jobs counts as naming the folder.
    void add_vanished() {
        std::vector<VersionedPath> gone;
        for (const VersionedPath& folder : folders_) {
            const auto is_named = [&](const fs::path& name) { return std::ranges::count(jobs, folder / name) > 0; };
            for (const fs::path& name :
                 std::ranges::all_of(jobs_in(folder), is_named) ? old_jobs_in(folder) : std::set<fs::path>{}) {
                gone.push_back(folder / name);
            }
        }
        for (const fs::path& job : saved_jobs_) {
            gone.push_back({job, job});
        }
        for (const VersionedPath& job : gone) {
            if (!fs::exists(job.now) && std::ranges::count(jobs, job.before, &VersionedPath::before) == 0) {
                jobs.push_back(job);
            }
        }
    }

    std::vector<VersionedPath> jobs;
    std::set<fs::path> named; ///< The files that the command line names one by one.

private:
    static void add_once(std::vector<VersionedPath>& list, const VersionedPath& one) {
        if (std::ranges::count(list, one) == 0) {
            list.push_back(one);
        }
    }

    /// Adds the jobs of a folder and of those below it. Returns how many either version has there.
    std::size_t add_tree(const fs::path& top) {
        const std::set<fs::path> ignored = ignored_by_git(top);
        const VersionedPath start = folder_at(top);
        std::set<VersionedPath> seen;
        std::size_t found = 0;
        for (std::queue<fs::path> waiting({top}); !waiting.empty(); waiting.pop()) {
            check_interrupt();
            const fs::path& path = waiting.front();
            const VersionedPath folder = folder_at(path);
            // A link to an ancestor would pull in everything beside the named folder.
            const bool above = path != top && std::ranges::mismatch(folder.now, start.now).in1 == folder.now.end();
            if (above || !seen.insert(folder).second) {
                continue;
            }
            std::set<fs::path> names = jobs_in(folder);
            for (const fs::path& name : names) {
                add_once(jobs, folder / name);
            }
            names.merge(old_jobs_in(folder));
            if (!names.empty()) {
                found += names.size();
                add_once(folders_, folder);
            }
            std::set<fs::path> subfolders = old_subfolders_of(folder);
            std::error_code absent;
            for (const fs::directory_entry& entry : fs::directory_iterator(folder.now, absent)) {
                // A submodule that is not checked out is an empty folder.
                if (entry.is_directory(absent) && !fs::is_empty(entry, absent) && !is_a_tools_folder(entry) &&
                    !ignored.contains(path / entry.path().filename())) {
                    subfolders.insert(entry.path().filename());
                }
            }
            for (const fs::path& name : subfolders) {
                waiting.push(path / name);
            }
        }
        return found;
    }

    /// Links to folders count too.
    [[nodiscard]] std::set<fs::path> old_subfolders_of(const VersionedPath& folder) const {
        std::set<fs::path> names = old_names_in(folder.before);
        std::erase_if(names, [&](const fs::path& name) {
            try {
                return old_names_in(baseline_->real_path(folder.before / name)).empty();
            } catch (const InputError&) {
                // A loop of links, or a submodule that is not checked out, has nothing to run.
                return true;
            }
        });
        return names;
    }

    [[nodiscard]] std::set<fs::path> old_names_in(const fs::path& folder) const {
        return baseline_ != nullptr ? baseline_->names_in(folder) : std::set<fs::path>{};
    }

    [[nodiscard]] VersionedPath folder_at(const fs::path& path) const {
        const fs::path now = working_tree_.folder(path);
        const fs::path before = baseline_ != nullptr ? baseline_->real_path(path) : now;
        // The baseline may have the folder only under its real name.
        return {now, before == now || old_names_in(before).empty() ? now : before};
    }

    [[nodiscard]] std::set<fs::path> old_jobs_in(const VersionedPath& folder) const {
        std::set<fs::path> names = old_names_in(folder.before);
        std::erase_if(names, [&](const fs::path& name) {
            const fs::path file = folder.before / name;
            return std::ranges::count(saved_jobs_, file) == 0 &&
                   !(has_ending_of_a_job(file) && is_meant_as_a_job(file, baseline_->locator()));
        });
        return names;
    }

    /// Includes the baseline's jobs that an edit has made unrecognisable as jobs.
    [[nodiscard]] std::set<fs::path> jobs_in(const VersionedPath& folder) const {
        std::set<fs::path> names = old_jobs_in(folder);
        std::erase_if(names, [&](const fs::path& name) { return !fs::exists(folder.now / name); });
        std::error_code absent;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder.now, absent)) {
            if (has_ending_of_a_job(entry) && is_meant_as_a_job(entry)) {
                names.insert(entry.path().filename());
            }
        }
        return names;
    }

    const Locator& working_tree_;
    Revision* baseline_;
    std::vector<fs::path> saved_jobs_;
    std::vector<VersionedPath> folders_;
};

/// Ignores each --set of a name that the baseline does not have.
Job load_baseline_job(const fs::path& path, std::vector<std::string> sets, Revision& baseline) {
    const Job plain = load_job(path, {}, baseline.locator());
    const JobNames names = names_in(plain);
    std::erase_if(sets, [&](const std::string& set) { return !names.knows(trim(set.substr(0, set.find('=')))); });
    return sets.empty() ? plain : load_job(path, sets, baseline.locator());
}

/// Pairs the two versions of a moved job by its name.
void join_moved_jobs(std::vector<JobVersions>& jobs) {
    for (JobVersions& job : jobs) {
        if (!job.now || job.before || !job.baseline_error.empty()) {
            continue;
        }
        const auto origin = std::ranges::find_if(jobs, [&](const JobVersions& other) {
            return !other.now && other.before && other.before->name == job.now->name;
        });
        if (origin != jobs.end()) {
            job.before.swap(origin->before);
        }
    }
    std::erase_if(jobs, [](const JobVersions& job) { return !job.now && !job.before && job.baseline_error.empty(); });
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

fs::path whole_path(const fs::path& word) {
    if (word.empty()) {
        throw InputError("an empty word is not a job's file");
    }
    const fs::path path = fs::absolute(word);
    const fs::path real = follow_links(path, link_on_disk);
    return fs::is_directory(real) ? real : follow_links(path.parent_path(), link_on_disk) / path.filename();
}

JobList list_jobs(const std::vector<std::string>& words, const std::vector<std::string>& sets,
                  const Locator& working_tree, Revision* baseline) {
    JobFinder finder(working_tree, baseline);
    std::ranges::for_each(words, [&](const std::string& word) { finder.add_word(word); });
    if (baseline != nullptr) {
        finder.add_vanished();
    }
    const auto as_shown = [](const fs::path& path) { return path.lexically_proximate(fs::current_path()); };
    JobList list;
    for (const auto& [now, before] : finder.jobs) {
        JobVersions job{as_shown(now)};
        const bool was_there = baseline != nullptr && baseline->has(before);
        try {
            job.now =
                fs::exists(now) || !was_there ? std::optional(load_job(job.path, sets, working_tree)) : std::nullopt;
        } catch (const InputError& error) {
            if (finder.named.contains(now)) {
                throw;
            }
            list.faulty.push_back({job.path, error.what()});
            continue;
        }
        try {
            job.before = was_there ? std::optional(load_baseline_job(as_shown(before), sets, *baseline)) : std::nullopt;
        } catch (const InputError& error) {
            job.baseline_error = error.what();
        }
        list.jobs.push_back(std::move(job));
    }
    join_moved_jobs(list.jobs);
    return list;
}

} // namespace gputune::gate
