#include "tuner/engine/compare/job_list.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/interrupt.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/read/terms.hpp"
#include "tuner/engine/compare/git_revision.hpp"
#include "tuner/engine/compare/job_shape.hpp"

#include "profiler/job/read/load_job.hpp"
#include <algorithm>
#include <queue>
#include <set>

namespace gputune::gate {
namespace {

/// A job's file or folder in each version. They differ where it is named through a link that has been retargeted.
struct Whereabouts {
    fs::path now;
    fs::path before;

    auto operator<=>(const Whereabouts&) const = default;
    [[nodiscard]] Whereabouts operator/(const fs::path& name) const { return {now / name, before / name}; }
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
            const Whereabouts folder = folder_at(path.parent_path());
            add_once(jobs, folder / path.filename());
            named.insert(folder.now / path.filename());
            add_once(folders_, folder);
        }
    }

    /// A shell's *.yaml cannot name a file that is gone, so naming all of a folder's jobs counts as naming the folder.
    void add_vanished() {
        std::vector<Whereabouts> gone;
        for (const Whereabouts& folder : folders_) {
            const auto is_named = [&](const fs::path& name) { return std::ranges::count(jobs, folder / name) > 0; };
            for (const fs::path& name :
                 std::ranges::all_of(jobs_in(folder), is_named) ? old_jobs_in(folder) : std::set<fs::path>{}) {
                gone.push_back(folder / name);
            }
        }
        for (const fs::path& job : saved_jobs_) {
            gone.push_back({job, job});
        }
        for (const Whereabouts& job : gone) {
            if (!fs::exists(job.now) && std::ranges::count(jobs, job.before, &Whereabouts::before) == 0) {
                jobs.push_back(job);
            }
        }
    }

    std::vector<Whereabouts> jobs;
    std::set<fs::path> named; ///< The files that the command line names one by one.

private:
    static void add_once(std::vector<Whereabouts>& list, const Whereabouts& one) {
        if (std::ranges::count(list, one) == 0) {
            list.push_back(one);
        }
    }

    /// Adds the jobs of a folder and of those below it. Returns how many either version has there.
    std::size_t add_tree(const fs::path& top) {
        const std::set<fs::path> ignored = ignored_by_git(top);
        const Whereabouts start = folder_at(top);
        std::set<Whereabouts> seen;
        std::size_t found = 0;
        for (std::queue<fs::path> waiting({top}); !waiting.empty(); waiting.pop()) {
            check_interrupt();
            const fs::path& path = waiting.front();
            const Whereabouts folder = folder_at(path);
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
    [[nodiscard]] std::set<fs::path> old_subfolders_of(const Whereabouts& folder) const {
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

    [[nodiscard]] Whereabouts folder_at(const fs::path& path) const {
        const fs::path now = working_tree_.folder(path);
        const fs::path before = baseline_ != nullptr ? baseline_->real_path(path) : now;
        // The baseline may have the folder only under its real name.
        return {now, before == now || old_names_in(before).empty() ? now : before};
    }

    [[nodiscard]] std::set<fs::path> old_jobs_in(const Whereabouts& folder) const {
        std::set<fs::path> names = old_names_in(folder.before);
        std::erase_if(names, [&](const fs::path& name) {
            const fs::path file = folder.before / name;
            return std::ranges::count(saved_jobs_, file) == 0 &&
                   !(has_ending_of_a_job(file) && is_meant_as_a_job(file, baseline_->locator()));
        });
        return names;
    }

    /// Includes the baseline's jobs that an edit has made unrecognisable as jobs.
    [[nodiscard]] std::set<fs::path> jobs_in(const Whereabouts& folder) const {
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
    std::vector<Whereabouts> folders_;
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
