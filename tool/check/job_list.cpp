#include "tool/check/job_list.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <algorithm>
#include <set>

namespace gputune::gate {
namespace {

/// By its looks, since a job that has been broken must be reported and not passed over.
bool looks_like_a_job(const fs::path& file, const Locator& locate) {
    const bool is_yaml = file.extension() == ".yaml" || file.extension() == ".yml";
    if ((!is_yaml && file.extension() != ".json") || !fs::is_regular_file(locate(file))) {
        return false;
    }
    const std::string text = read_file(locate(file));
    const auto has_key = [&](std::string_view key) {
        return text.find(std::string(key) + (is_yaml ? ":" : "\"")) != std::string::npos;
    };
    return has_key("KernelSpecification") || (has_key("kernel") && has_key("source"));
}

std::vector<fs::path> jobs_in(const fs::path& folder) {
    std::vector<fs::path> jobs;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
        if (looks_like_a_job(entry.path(), in_place)) {
            jobs.push_back(entry.path());
        }
    }
    std::ranges::sort(jobs);
    return jobs;
}

Locator locator_of(Revision& revision) {
    return [&revision](const fs::path& file) { return revision.locate(file); };
}

/// A shell's *.yaml cannot name a file that is gone, so naming all of a folder's jobs counts as naming the folder.
std::set<fs::path> vanished_jobs(const std::vector<fs::path>& named, std::set<fs::path> folders, Revision& baseline) {
    std::set<fs::path> parents;
    for (const fs::path& job : named) {
        parents.insert(job.parent_path());
    }
    const std::set<fs::path> all_named(named.begin(), named.end());
    for (const fs::path& folder : parents) {
        if (std::ranges::includes(all_named, jobs_in(folder))) {
            folders.insert(folder);
        }
    }
    const std::vector<fs::path> known = baseline.jobs();
    std::set<fs::path> vanished(known.begin(), known.end());
    for (const fs::path& folder : folders) {
        for (const fs::path& file : baseline.files_in(folder)) {
            if (!fs::exists(file) && looks_like_a_job(file, locator_of(baseline))) {
                vanished.insert(file);
            }
        }
    }
    std::erase_if(vanished, [&](const fs::path& job) { return fs::exists(job) || all_named.contains(job); });
    return vanished;
}

/// Leaves out each --set of a name that the baseline did not have yet.
Job load_baseline_job(const fs::path& path, std::vector<std::string> sets, Revision& baseline) {
    const Job plain = load_job(path, {}, locator_of(baseline));
    std::erase_if(sets, [&](const std::string& set) {
        const auto is_set = [&](const auto& named) { return named.name == trim(set.substr(0, set.find('='))); };
        return std::ranges::none_of(plain.constants, is_set) && std::ranges::none_of(plain.parameters, is_set) &&
               std::ranges::none_of(plain.cases, [&](const auto& one) { return std::ranges::any_of(one, is_set); });
    });
    return sets.empty() ? plain : load_job(path, sets, locator_of(baseline));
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
    const fs::path path = fs::absolute(word);
    return fs::is_directory(path) ? fs::canonical(path) : fs::weakly_canonical(path.parent_path()) / path.filename();
}

std::vector<JobVersions> list_jobs(const std::vector<std::string>& words, const std::vector<std::string>& sets,
                                   Revision* baseline) {
    std::vector<fs::path> paths;
    std::set<fs::path> folders;
    for (const std::string& word : words) {
        if (word.empty()) {
            throw InputError("an empty word is not a job's file");
        }
        const fs::path path = whole_path(word);
        const bool is_folder = fs::is_directory(path);
        const std::vector<fs::path> named = is_folder ? jobs_in(path) : std::vector{path};
        if (named.empty()) {
            throw InputError("the folder {} holds no job", word);
        }
        if (is_folder) {
            folders.insert(path);
        }
        for (const fs::path& job : named) {
            if (std::ranges::find(paths, job) == paths.end()) {
                paths.push_back(job);
            }
        }
    }
    if (baseline != nullptr) {
        std::ranges::copy(vanished_jobs(paths, folders, *baseline), std::back_inserter(paths));
    }

    std::vector<JobVersions> jobs;
    for (const fs::path& path : paths) {
        JobVersions& job = jobs.emplace_back(JobVersions{path.lexically_proximate(fs::current_path())});
        const bool was_there = baseline != nullptr && baseline->has(path);
        if (fs::exists(path) || !was_there) {
            job.now = load_job(job.path, sets);
        }
        try {
            job.before = was_there ? std::optional(load_baseline_job(job.path, sets, *baseline)) : std::nullopt;
        } catch (const InputError& error) {
            job.baseline_error = error.what();
        }
    }
    join_moved_jobs(jobs);
    return jobs;
}

} // namespace gputune::gate
