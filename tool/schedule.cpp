#include "profiler/base/interrupt.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/terminal.hpp"
#include "tool/schedule/timeline_output.hpp"
#include "tool/schedule/workload_run.hpp"
#include "tool/session/output_guard.hpp"

#include <sys/resource.h>

#include <set>

namespace gputune {
namespace {

/// While descriptors last, each buffer of each task has a file of its own, which can use huge pages.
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
                {"--fresh", "", "Measure everything again, whatever plans and times are stored", &fresh_},
                {"--baselines", "",
                 "On several devices, also run the plain placements that are otherwise only predicted", &baselines_},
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
        common_.device = common_.device.empty() ? join(workload.devices, ",") : common_.device;
        const Devices devices(common_);
        std::set<const Job*> seen;
        for (const TaskSpec& task : workload.tasks) {
            if (seen.insert(task.job.get()).second) {
                guard.protect(*task.job, devices.stations.front()->info());
            }
        }
        TraceFile trace(trace_);
        const ScheduleSettings settings{Store::open_to_write(common_.store_path()), fresh_, baselines_};
        Outcome outcome;
        try {
            outcome = (devices.size() == 1 ? run_together : run_placed)(workload, devices, settings);
        } catch (const NegativeAnswer& failure) {
            if (common_.json) {
                print_json({{"workload", workload.name}, {"verified", false}, {"reason", failure.what()}});
            }
            throw;
        }
        check_interrupt();
        trace.add(outcome.title, outcome.timeline);
        trace.finish();
        if (common_.json) {
            outcome.json["timeline"] = timeline_json(outcome.timeline);
            print_json(outcome.json);
        } else {
            fmt::print("{}\n{}", outcome.text, timeline_text(outcome.timeline));
        }
        return 0;
    }

private:
    CommonOptions common_;
    std::string workload_;
    std::string trace_;
    bool fresh_ = false;
    bool baselines_ = false;
};

const Registration<ScheduleCommand> schedule_registration(70, "schedule",
                                                          "Run many jobs together: place, pair and slice them");

} // namespace
} // namespace gputune
