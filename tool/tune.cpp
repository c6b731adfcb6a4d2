#include "profiler/base/interrupt.hpp"
#include "profiler/device/occupancy.hpp"
#include "profiler/replay/recording.hpp"
#include "tool/output/terminal.hpp"
#include "tool/session/subject.hpp"
#include "tool/tune/tune_job.hpp"
#include "tool/tune/tune_output.hpp"

#include <algorithm>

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
                common_.device_option(),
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
        const std::optional<Job> job = job_.empty() ? std::nullopt : std::optional(load_job(job_, common_.sets));
        if (dry_run_) {
            return count_spaces(job);
        }

        for (const std::string& note : job ? job->notes : std::vector<std::string>{}) {
            say(note);
        }
        catch_interrupts();
        const std::unique_ptr<Station> station = job ? open_chosen_station(common_) : nullptr;
        if (station) {
            say(device_headline(station->info(), !common_.device.empty()));
        }
        const TuneSession session{Store::open_to_write(common_.store_path()),
                                  options,
                                  clock,
                                  [&](const Tuning& tuning) { show(tuning); },
                                  job_parameters_only_,
                                  !no_verdict_};
        const JobTuning tuned =
            job ? tune_job(*job, {station.get()}, session) : JobTuning{{tune_recording(replay_, session)}};
        if (common_.json) {
            print_tunings_json(tuned.cases, tuned.overall);
        } else if (tuned.cases.size() > 1) {
            fmt::print("\n");
            print_overall(tuned.cases, tuned.overall);
        }
        const bool all_won =
            std::ranges::all_of(tuned.cases, [](const Tuning& tuning) { return tuning.result.best.has_value(); });
        if (!all_won) {
            throw NegativeAnswer("no configuration that was tried works");
        }
        return 0;
    }

private:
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
            // Constraints may mention a device's limits. With none named, those of a current GPU stand in.
            const DeviceInfo device =
                common_.device.empty() ? describe_architecture("sm_90") : open_chosen_station(common_)->info();
            for (const BoundJob& one : bind_job(*job, device)) {
                spaces.emplace_back(one.case_name.empty() ? one.name : one.case_name, space_of(one, device));
            }
        } else {
            const Recording recording = read_recording(replay_);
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
        // On a terminal the headline is in sight already, from standard error.
        const bool first = !std::exchange(shown_any_, true);
        if (first && (!is_terminal(stdout) || !replay_.empty())) {
            fmt::print("{}\n", device_headline(tuning.context.device, !common_.device.empty()));
        }
        fmt::print("\n");
        print_tuning(tuning);
        std::fflush(stdout);
    }

    CommonOptions common_;
    std::string job_;
    std::string replay_;
    std::string budget_;
    std::string strategy_ = "ucb";
    std::optional<std::int64_t> trials_;
    std::optional<std::int64_t> seed_;
    bool job_parameters_only_ = false;
    bool no_verdict_ = false;
    bool dry_run_ = false;
    bool shown_any_ = false;
};

const Registration<TuneCommand> tune_registration(20, "tune", "Find a kernel's fastest correct configuration");

} // namespace
} // namespace gputune
