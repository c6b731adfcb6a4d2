#include "tuner/engine/compare/check.hpp"

#include "profiler/base/text.hpp"
#include "tuner/engine/select/lock_file.hpp"

#include <algorithm>

namespace gputune::gate {
namespace {

std::vector<fs::path> files_of(const std::vector<Pair>& pairs) {
    std::set<fs::path> files;
    for (const Pair& pair : pairs) {
        const Resolver& resolver = pair.now->job_case.resolver;
        std::ranges::copy(resolver.files(), std::inserter(files, files.end()));
        if (const fs::path lock = lock_path_of(resolver.job().job->path); fs::exists(lock)) {
            files.insert(lock);
        }
    }
    return {files.begin(), files.end()};
}

std::vector<fs::path> paths_of(const std::vector<JobVersions>& jobs) {
    std::vector<fs::path> paths;
    for (const JobVersions& job : jobs) {
        if (job.now) {
            paths.push_back(job.now->path);
        }
    }
    if (paths.empty()) {
        throw InputError("every job that was named has vanished, so there is nothing to save");
    }
    return paths;
}

} // namespace

Check::Check(CheckRequest request, Environment environment)
    : request_(std::move(request)), environment_(std::move(environment)) {
    request_.policy.allow_new |= request_.against.empty();
    std::ranges::transform(request_.jobs, std::back_inserter(places_), whole_path);
    baseline_ = request_.against.empty() ? nullptr : open_revision(request_.against, places_, environment_.store);
    list_ = list_jobs(request_.jobs, request_.sets, noting_links(snapshot_.links), baseline_.get());
}

CheckResult Check::run(Executor& executor, const OutputGuard& guard) {
    Pairing pairing = pair_cases(list_.jobs, baseline_.get(), executor.info(), environment_);
    for (const Pair& pair : pairing.pairs) {
        guard.protect(pair.now->job_case.resolver);
        if (pair.before) {
            guard.protect(pair.before->job_case.resolver);
        }
    }
    snapshot_.files = request_.save.empty() ? std::vector<fs::path>{} : files_of(pairing.pairs);

    CheckResult result{executor.info(), baseline_ ? baseline_->title() : "", request_.policy, {}, pairing.vanished};
    compile_ahead(pairing.pairs, executor);
    for (Pair& pair : pairing.pairs) {
        const CaseResult& one = result.cases.emplace_back(compare(pair, executor, request_.policy, environment_));
        // Free the pair's data.
        pair = {};
        environment_.notify(fmt::format("[{}/{}] {}: {}", result.cases.size(), pairing.pairs.size(),
                                        printable(title_of(one.job, one.case_name)), name_of(one.outcome)));
    }
    for (const FaultyJob& job : list_.faulty) {
        environment_.notify("gputune: " + job.reason);
        result.cases.push_back({.job = job.path.stem(),
                                .file = job.path,
                                .outcome = Outcome::wrong,
                                .status = Status::wrong,
                                .reason = job.reason,
                                .bad_input = true,
                                .now = SideResult{.origin = "default"}});
    }
    return result;
}

void Check::save(const CheckResult& result) {
    if (!request_.save.empty() && exit_code_of(result) == ExitCode::done) {
        snapshot_.jobs = paths_of(list_.jobs);
        save_revision(request_.save, snapshot_, places_.front(), environment_.store);
        environment_.notify(fmt::format("Saved {} as the baseline '{}' in {}", count_of(snapshot_.jobs.size(), "job"),
                                        request_.save, environment_.store.string()));
    } else if (!request_.save.empty()) {
        environment_.notify(
            fmt::format("The baseline '{}' was not saved, since the check did not pass", request_.save));
    }
}

} // namespace gputune::gate
