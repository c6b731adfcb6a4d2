#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/output/timeline.hpp"
#include "tool/schedule/run_output.hpp"
#include "tuner/engine/output_guard.hpp"

#include <sys/resource.h>

#include "tool/output/common_options.hpp"
#include <set>

namespace gputune {
namespace {

/// Raises the descriptor limit, so that each task buffer can have its own file, which can use huge pages.
void allow_many_files() {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
}

class ScheduleCommand : public Subcommand {
public:
    std::vector<Option> options() override {
        Option device = common_.device_option();
        device.help = "One device to run tasks together on, or several to place them on: cuda:0,cpu (default: the "
                      "workload's, else the first GPU)";
        Option set = common_.set_option();
        set.help = "Override a constant in every job that has it";
        return {{.name = "WORKLOAD", .help = "A YAML list of tasks", .target = &workload_, .required = true},
                {"--fresh", "", "Measure everything again, whatever plans and times are stored", &request_.fresh},
                {"--baselines", "",
                 "On several devices, also run the plain placements that are otherwise only predicted",
                 &request_.baselines},
                {"--trace", "FILE", "Write the timeline for ui.perfetto.dev", &trace_},
                common_.timeout_option(),
                device,
                common_.db_option(),
                set,
                common_.json_option()};
    }

    int run() override {
        const OutputGuard guard({{"--trace", trace_}}, common_.store_path());
        guard.protect(workload_, "the workload");
        const Workload workload = load_workload(workload_, common_.sets);
        allow_many_files();
        // An interrupt has nothing to store, so it only needs time to remove the temporary files.
        limit_time_to_stop(2);
        catch_interrupts();
        const Environment environment = common_.environment();
        const Devices devices(common_.device.empty() ? join(workload.devices, ",") : common_.device, environment);
        std::set<const Job*> seen;
        for (const TaskSpec& task : workload.tasks) {
            if (seen.insert(task.job.get()).second) {
                guard.protect(*task.job, devices.executors.front()->info());
            }
        }
        TraceFile trace(trace_);
        const auto show = [&](const std::string& text, const std::string& details, const Timeline& timeline) {
            check_interrupt();
            trace.add(workload.name, timeline);
            trace.finish();
            if (common_.json) {
                Json json = Json::parse(details);
                json["timeline"] = timeline_json(timeline);
                print_json(json);
            } else {
                fmt::print("{}\n{}", text, timeline_text(timeline));
            }
        };
        try {
            if (devices.size() == 1) {
                const TogetherResult result = run_together(workload, devices, request_, environment);
                show(together_text(result, workload, devices), result.details, result.schedule.timeline);
            } else {
                const PlacedResult result = run_placed(workload, devices, request_, environment);
                show(placed_text(result, workload, devices), result.details, result.timeline);
            }
        } catch (const NegativeAnswer& failure) {
            if (common_.json) {
                print_json({{"workload", workload.name}, {"verified", false}, {"reason", failure.what()}});
            }
            throw;
        }
        return 0;
    }

private:
    CommonOptions common_;
    std::string workload_;
    std::string trace_;
    ScheduleRequest request_;
};

const Registration<ScheduleCommand> schedule_registration(70, "schedule",
                                                          "Run many jobs together: place, pair and slice them");

} // namespace
} // namespace gputune
