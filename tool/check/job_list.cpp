#include "tool/check/job_list.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"
#include "profiler/job/terms.hpp"
#include "tool/session/file_looks.hpp"

#include <algorithm>
#include <set>

namespace gputune::gate {
namespace {

/// A job's file or folder in each version. They differ where it is named through a link that has been retargeted.
struct Whereabouts {
    fs::path now;
    fs::path before;

    bool operator==(const Whereabouts&) const = default;
    [[nodiscard]] Whereabouts operator/(const fs::path& name) const { return {now / name, before / name}; }
};

class JobFinder {
public:
    JobFinder(const Locator& working_tree, Revision* baseline) : working_tree_(working_tree), baseline_(baseline) {}

    void add_word(const std::string& word) {
        const fs::path path = fs::absolute(word);
        const bool held_jobs = !fs::is_regular_file(path) && !old_jobs_in(folder_at(path)).empty();
        const bool is_folder = held_jobs || fs::is_directory(path);
        const Whereabouts folder = folder_at(is_folder ? path : path.parent_path());
        const std::set<fs::path> names = is_folder ? jobs_in(folder) : std::set{path.filename()};
        if (names.empty() && !held_jobs) {
            throw InputError("the folder {} holds no job", word);
        }
        for (const fs::path& name : names) {
            add_once(jobs, folder / name);
        }
        add_once(folders_, folder);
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
        for (const fs::path& job : baseline_->jobs()) {
            gone.push_back({job, job});
        }
        for (const Whereabouts& job : gone) {
            if (!fs::exists(job.now) && std::ranges::count(jobs, job.before, &Whereabouts::before) == 0) {
                jobs.push_back(job);
            }
        }
    }

    std::vector<Whereabouts> jobs;

private:
    static void add_once(std::vector<Whereabouts>& list, const Whereabouts& one) {
        if (std::ranges::count(list, one) == 0) {
            list.push_back(one);
        }
    }

    [[nodiscard]] Whereabouts folder_at(const fs::path& path) const {
        const fs::path now = working_tree_.folder(path);
        const fs::path before = baseline_ != nullptr ? baseline_->real_path(path) : now;
        // The baseline may have known the folder by its real name alone.
        return {now, before == now || baseline_->files_in(before).empty() ? now : before};
    }

    [[nodiscard]] std::set<fs::path> old_jobs_in(const Whereabouts& folder) const {
        std::set<fs::path> names;
        for (const fs::path& file :
             baseline_ != nullptr ? baseline_->files_in(folder.before) : std::vector<fs::path>{}) {
            if (looks_like_a_job(file, baseline_->locator())) {
                names.insert(file.filename());
            }
        }
        return names;
    }

    /// With those of the baseline's that an edit has left unrecognisable.
    [[nodiscard]] std::set<fs::path> jobs_in(const Whereabouts& folder) const {
        std::set<fs::path> names = old_jobs_in(folder);
        std::erase_if(names, [&](const fs::path& name) { return !fs::exists(folder.now / name); });
        std::error_code absent;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder.now, absent)) {
            if (looks_like_a_job(entry.path())) {
                names.insert(entry.path().filename());
            }
        }
        return names;
    }

    const Locator& working_tree_;
    Revision* baseline_;
    std::vector<Whereabouts> folders_;
};

/// Leaves out each --set of a name that the baseline did not have yet.
Job load_baseline_job(const fs::path& path, std::vector<std::string> sets, Revision& baseline) {
    const Job plain = load_job(path, {}, baseline.locator());
    const JobNames names = names_in(plain);
    std::erase_if(sets, [&](const std::string& set) { return !names.knows(trim(set.substr(0, set.find('=')))); });
    return sets.empty() ? plain : load_job(path, sets, baseline.locator());
}

/// A job whose file has moved is still known by its name.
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

std::vector<JobVersions> list_jobs(const std::vector<std::string>& words, const std::vector<std::string>& sets,
                                   const Locator& working_tree, Revision* baseline) {
    JobFinder finder(working_tree, baseline);
    std::ranges::for_each(words, [&](const std::string& word) { finder.add_word(word); });
    if (baseline != nullptr) {
        finder.add_vanished();
    }
    const auto as_shown = [](const fs::path& path) { return path.lexically_proximate(fs::current_path()); };
    std::vector<JobVersions> jobs;
    for (const auto& [now, before] : finder.jobs) {
        JobVersions& job = jobs.emplace_back(JobVersions{as_shown(now)});
        const bool was_there = baseline != nullptr && baseline->has(before);
        if (fs::exists(now) || !was_there) {
            job.now = load_job(job.path, sets, working_tree);
        }
        try {
            job.before = was_there ? std::optional(load_baseline_job(as_shown(before), sets, *baseline)) : std::nullopt;
        } catch (const InputError& error) {
            job.baseline_error = error.what();
        }
    }
    join_moved_jobs(jobs);
    return jobs;
}

} // namespace gputune::gate
