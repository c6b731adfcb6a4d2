#include "profiler/base/interrupt.hpp"
#include "profiler/base/text.hpp"
#include "tool/best/lock_file.hpp"
#include "tool/check/comparison.hpp"
#include "tool/check/output.hpp"
#include "tool/output/terminal.hpp"
#include "tool/report/escape.hpp"
#include "tool/session/output_guard.hpp"

#include <nlohmann/json.hpp>

#include <charconv>
#include <cmath>
#include <set>

namespace gputune::gate {
namespace {

double parse_threshold(const std::string& text) {
    double percent = 0;
    const char* end = text.data() + text.size();
    const std::string_view unit = trim({std::from_chars(text.data(), end, percent).ptr, end});
    if ((!unit.empty() && unit != "%") || !std::isfinite(percent) || percent <= 0) {
        throw InputError("--threshold takes a percentage above zero, such as 3%, and '{}' is not one", text);
    }
    if (unit.empty() && percent < 1) {
        throw InputError("--threshold {0} could mean {0}% or {1:g}%: write one of those", text, 100 * percent);
    }
    return percent / 100;
}

class CheckCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {{"JOB", "", "Job files, or folders of them", &words_, {}, true},
                {"--against", "REF", "The baseline: a name given to --save, or else a git revision", &against_},
                {"--save", "NAME", "If the check passes, keep these jobs and their files as a baseline", &save_},
                {"--threshold", "PERCENT", "How much slower is too slow (default: 3%)", &threshold_},
                {"--budget", "TIME", "How long each case may be timed for (default: 60s)", &budget_},
                {"--allow-new", "", "Pass although there is no working baseline to compare with", &policy_.allow_new},
                {"--allow-removed", "", "Pass although a job or a case has vanished", &policy_.allow_removed},
                {"--allow-changed", "", "Pass although a job computes something else than in the baseline",
                 &policy_.allow_changed},
                {"--junit", "FILE", "Also write JUnit XML", &junit_},
                {"--markdown", "FILE", "Also write Markdown, for a pull request", &markdown_},
                common_.timeout_option(),
                common_.device_option(),
                common_.db_option(),
                common_.set_option(),
                common_.json_option()};
    }

    int run() override {
        const fs::path store_path = common_.store_path();
        const OutputGuard guard({{"--junit", junit_}, {"--markdown", markdown_}}, store_path);
        check_options();
        catch_interrupts();
        std::vector<fs::path> places;
        std::ranges::transform(words_, std::back_inserter(places), whole_path);
        const std::unique_ptr<Revision> baseline =
            against_.empty() ? nullptr : open_revision(against_, places, store_path);
        Snapshot snapshot;
        const auto [jobs, faulty] = list_jobs(words_, common_.sets, noting_links(snapshot.links), baseline.get());
        if (baseline && common_.device.empty() && default_device() == "cpu") {
            throw SystemError("no NVIDIA driver was found, and a runner that has lost its GPU must not pass; to "
                              "compare on the CPU, add --device cpu");
        }
        const std::unique_ptr<Station> station = open_chosen_station(common_);
        say(device_headline(station->info(), !common_.device.empty()));

        Pairing pairing = pair_cases(jobs, baseline.get(), station->info(), Store::open_to_read(store_path));
        for (const Pair& pair : pairing.pairs) {
            guard.protect(pair.now->subject.resolver);
            if (pair.before) {
                guard.protect(pair.before->subject.resolver);
            }
        }
        snapshot.files = save_.empty() ? std::vector<fs::path>{} : files_of(pairing.pairs);
        CheckResult result{station->info(), baseline ? baseline->title() : "", policy_, {}, pairing.vanished};
        compile_ahead(pairing.pairs, *station);
        for (Pair& pair : pairing.pairs) {
            const CaseResult& one = result.cases.emplace_back(compare(pair, *station, policy_));
            // Its data goes with it.
            pair = {};
            say(fmt::format("[{}/{}] {}: {}", result.cases.size(), pairing.pairs.size(),
                            printable(title_of(one.job, one.case_name)), name_of(one.outcome)));
        }
        for (const FaultyJob& job : faulty) {
            say("gputune: " + job.reason);
            result.cases.push_back({.job = job.path.stem(),
                                    .file = job.path,
                                    .outcome = Outcome::wrong,
                                    .status = Status::wrong,
                                    .reason = job.reason,
                                    .bad_input = true,
                                    .now = SideResult{.origin = "default"}});
        }
        show(result);

        const ExitCode code = exit_code_of(result);
        if (!save_.empty() && code == ExitCode::done) {
            snapshot.jobs = paths_of(jobs);
            save_revision(save_, snapshot, places.front(), store_path);
        } else if (!save_.empty()) {
            say(fmt::format("The baseline '{}' was not saved, since the check did not pass", save_));
        }
        return static_cast<int>(code);
    }

private:
    void check_options() {
        if (against_.empty() && save_.empty()) {
            throw InputError("check needs a baseline: --against REF compares with one, and --save NAME makes one");
        }
        policy_.threshold = parse_threshold(threshold_);
        policy_.budget_ms = parse_duration_ms(budget_, "--budget");
        policy_.allow_new = policy_.allow_new || against_.empty();
        static_cast<void>(common_.timeout_ms());
        for (const std::string& file : {junit_, markdown_}) {
            if (!file.empty() && (fs::is_directory(file) || !fs::is_directory(fs::absolute(file).parent_path()))) {
                throw InputError("cannot write {}: name a file in a folder that exists", file);
            }
        }
    }

    static std::vector<fs::path> files_of(const std::vector<Pair>& pairs) {
        std::set<fs::path> files;
        for (const Pair& pair : pairs) {
            const Resolver& resolver = pair.now->subject.resolver;
            std::ranges::copy(resolver.files(), std::inserter(files, files.end()));
            if (const fs::path lock = lock_path_of(resolver.job().job->path); fs::exists(lock)) {
                files.insert(lock);
            }
        }
        return {files.begin(), files.end()};
    }

    static std::vector<fs::path> paths_of(const std::vector<JobVersions>& jobs) {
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

    void show(const CheckResult& result) const {
        if (common_.json) {
            print_json(check_json(result));
        } else {
            fmt::print("{}", check_text(result));
        }
        std::fflush(stdout);
        if (!junit_.empty()) {
            write_file(junit_, check_junit(result));
        }
        if (!markdown_.empty()) {
            write_file(markdown_, check_markdown(result));
        }
    }

    CommonOptions common_;
    Policy policy_;
    std::vector<std::string> words_;
    std::string against_;
    std::string save_;
    std::string threshold_ = "3%";
    std::string budget_ = "60s";
    std::string junit_;
    std::string markdown_;
};

const Registration<CheckCommand> check_registration(40, "check", "Fail if a kernel has become slower or wrong");

} // namespace
} // namespace gputune::gate
