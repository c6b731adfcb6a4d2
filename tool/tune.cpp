#include "profiler/base/process.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/replay/recording.hpp"
#include "tool/launch/launcher.hpp"
#include "tool/output/terminal.hpp"
#include "tool/tune/tune_output.hpp"
#include "tuner/cluster/rank.hpp"
#include "tuner/engine/job_case.hpp"

#include "profiler/base/text.hpp"
#include "profiler/job/read/load_job.hpp"
#include "tool/output/common_options.hpp"
#include "tool/tune/progress_display.hpp"
#include <algorithm>
#include <set>

namespace gputune {
namespace {

class TuneCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        return {{"JOB", "", "A YAML or T1 job file", &job_},
                {"--replay", "FILE", "Search a recorded space (Kernel Tuner cache or T4) instead of a job", &replay_},
                {"--trials", "N", "Try at most this many configurations, counting stored ones", &trials_},
                {"--budget", "TIME", "Stop after this long, such as 90s", &budget_},
                {"--strategy",
                 "",
                 "How to search (default: ucb)",
                 &strategy_,
                 {strategy_names.begin(), strategy_names.end()}},
                {"--seed", "N", "For the search's random choices (default: 1)", &seed_},
                {"--job-parameters-only", "", "Leave the CPU device's own parameters at their defaults",
                 &job_parameters_only_},
                {"--no-verdict", "", "Skip profiling the default and the winner afterwards", &no_verdict_},
                {"--dry-run", "", "Count the valid configurations, with no source, data or device", &dry_run_},
                common_.timeout_option(),
                {"--rank-timeout", "TIME",
                 "How long an MPI rank may be silent before others take its work (default: 30s)", &rank_timeout_},
                {"--device", "DEVICES",
                 "cuda:N, cpu or cpu:N, a list such as cuda:0,cuda:1, or all (default: the first GPU)",
                 &common_.device},
                common_.db_option(),
                common_.set_option(),
                common_.json_option()};
    }

    int run() override {
        const Stopwatch clock;
        if (job_.empty() == replay_.empty()) {
            throw InputError("tune takes a job file, or --replay FILE, but not both");
        }
        if (!replay_.empty() && (!common_.device.empty() || !common_.sets.empty())) {
            throw InputError("a recording has its own device and sizes, so --replay takes no --device or --set");
        }
        const SearchOptions options = search_options();
        const double rank_timeout_ms = parse_duration_ms(rank_timeout_, "--rank-timeout");
        cluster::Transport* ranks = join_cluster();
        if (ranks != nullptr && ranks->rank() != 0) {
            serve(*ranks, rank_timeout_ms);
            return 0;
        }
        // From here on, the other ranks are shut down however this rank exits.
        std::optional<cluster::Coordinator> coordinator;
        if (ranks != nullptr) {
            coordinator.emplace(*ranks, job_ + replay_, rank_timeout_ms, say);
        }
        const std::optional<Job> job = job_.empty() ? std::nullopt : std::optional(load_job(job_, common_.sets));
        if (dry_run_) {
            return count_spaces(job);
        }

        catch_interrupts();
        const TuneRequest request{options,
                                  job_parameters_only_,
                                  !no_verdict_,
                                  clock,
                                  [](const Tuning& tuning) -> TrialListener {
                                      return std::bind_front(&ProgressDisplay::show,
                                                             std::make_shared<ProgressDisplay>(
                                                                 title_of(tuning.context), tuning.space, tuning.tag));
                                  },
                                  [&](const Tuning& tuning) { show(tuning); }};
        cluster::Coordinator* others = coordinator ? &*coordinator : nullptr;
        if (!job) {
            return conclude(
                {.kinds = {JobTuning{.cases = {tune_recording(replay_, others, request, common_.environment())}}}});
        }
        std::ranges::for_each(job->notes, say);
        return conclude(tune_job(*job, open_pool(others), request, common_.environment()));
    }

private:
    /// Opens and lists the ranks' devices, or those in --device if there is no coordinator.
    [[nodiscard]] cluster::DevicePool open_pool(cluster::Coordinator* coordinator) const {
        cluster::DevicePool pool =
            coordinator != nullptr
                ? cluster::gather_pool(*coordinator, same_setup, say)
                : cluster::open_local_pool(cluster::device_specs(common_.device), common_.timeout_ms(), same_setup);
        std::set<std::string> said;
        for (const cluster::DevicePool::Group& group : pool.groups) {
            const DeviceInfo& device = group.front().executor->info();
            for (const std::string& note : device.notes) {
                if (said.insert(note).second) {
                    say(note);
                }
            }
            say(device_headline(device, !common_.device.empty() && common_.device != "all"));
            if (coordinator != nullptr || group.size() > 1) {
                std::vector<std::string> names;
                std::ranges::transform(group, std::back_inserter(names), &cluster::DevicePool::Unit::name);
                say(fmt::format("  {}: {}", count_of(group.size(), "such device"), join(names, ", ")));
            }
        }
        if (pool.groups.size() > 1) {
            say("These differ in hardware, driver, compiler or timer, so each kind gets a search and a winner of its "
                "own.");
        }
        return pool;
    }

    void serve(cluster::Transport& ranks, double rank_timeout_ms) const {
        catch_interrupts();
        cluster::serve_rank(ranks, job_ + replay_, rank_timeout_ms, [&] {
            return job_.empty() || dry_run_
                       ? cluster::RankDevice{}
                       : cluster::open_rank_device(common_.device, common_.timeout_ms(), ranks.placement());
        });
    }

    [[nodiscard]] int conclude(const TuneResult& tuned) const {
        if (common_.json && !tuned.kinds.empty()) {
            print_tunings_json(tuned.kinds);
        }
        bool all_won = true;
        for (const auto& [cases, overall] : tuned.kinds) {
            if (!common_.json && cases.size() > 1) {
                fmt::print("\n{}", tuned.kinds.size() > 1 ? cases.front().tag + "\n" : "");
                print_overall(cases, overall);
            }
            all_won = all_won &&
                      std::ranges::all_of(cases, [](const Tuning& tuning) { return tuning.result.best.has_value(); });
        }
        if (tuned.failure) {
            std::rethrow_exception(tuned.failure);
        }
        if (!all_won) {
            throw NegativeAnswer("no configuration that was tried works");
        }
        return 0;
    }

    [[nodiscard]] SearchOptions search_options() const {
        if (trials_ && *trials_ < 1) {
            throw InputError("--trials takes a number from 1 up, and not {}", *trials_);
        }
        static_cast<void>(common_.timeout_ms());
        return {.strategy =
                    static_cast<Strategy>(std::ranges::find(strategy_names, strategy_) - strategy_names.begin()),
                .trials = trials_,
                .budget_ms = budget_.empty() ? std::nullopt : std::optional(parse_duration_ms(budget_, "--budget")),
                .seed = static_cast<std::uint64_t>(seed_.value_or(1))};
    }

    [[nodiscard]] int count_spaces(const std::optional<Job>& job) const {
        std::vector<std::pair<std::string, Space>> spaces;
        if (job) {
            // Constraints may use device limits. If no device is named, use a current GPU's limits.
            const DeviceInfo device =
                common_.device.empty()
                    ? describe_architecture("sm_90")
                    : open_executor(cluster::device_specs(common_.device).front(), common_.timeout_ms())->info();
            for (const BoundJob& one : bind_job(*job, device)) {
                spaces.emplace_back(one.case_name.empty() ? one.name : one.case_name, space_of(one, device));
            }
        } else {
            const Recording recording = read_recording(replay_);
            std::ranges::for_each(recording.device.notes, say);
            spaces.emplace_back(recording.kernel, Space(recording.configs()));
        }
        for (const auto& [title, space] : spaces) {
            space.require_not_empty();
        }
        print_spaces(spaces, common_.json);
        return 0;
    }

    void show(const Tuning& tuning) {
        if (common_.json) {
            return;
        }
        const std::scoped_lock lock(showing_);
        // On a terminal the headline is already visible on standard error.
        const bool first = !std::exchange(shown_any_, true);
        if (!tuning.tag.empty() || (first && (!is_terminal(stdout) || !replay_.empty()))) {
            fmt::print("{}{}\n", first ? "" : "\n", device_headline(tuning.context.device, !common_.device.empty()));
        }
        fmt::print("\n");
        print_tuning(tuning);
        flush_results();
    }

    CommonOptions common_;
    std::string job_;
    std::string replay_;
    std::string budget_;
    std::string rank_timeout_ = "30s";
    std::string strategy_ = "ucb";
    std::optional<std::int64_t> trials_;
    std::optional<std::int64_t> seed_;
    bool job_parameters_only_ = false;
    bool no_verdict_ = false;
    bool dry_run_ = false;
    std::mutex showing_;
    bool shown_any_ = false;
};

const Registration<TuneCommand> tune_registration(20, "tune", "Find a kernel's fastest correct configuration");

} // namespace
} // namespace gputune
