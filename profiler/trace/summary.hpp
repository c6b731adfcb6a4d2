#pragma once

#include "profiler/device/trial.hpp"
#include "profiler/device/work_count.hpp"
#include "profiler/trace/perfetto.hpp"
#include "profiler/trace/trace_format.hpp"

namespace gputune::trace {

/// All launches of one kernel on one device, by every process.
struct KernelSummary {
    /// The demangled name and median time, with the shape that took most of the time.
    StepFacts facts;
    bool shapes_vary = false;
    std::size_t device = 0;
    std::uint64_t calls = 0;
    double total_ms = 0;
    double min_ms = 0;
    double max_ms = 0;
    std::vector<double> samples_ms; ///< A random 1,024 launches, only of the main shape if there is one.
    /// Every launch ran under the counters, so the times come from the counters.
    bool timed_by_counters = false;
    /// The counters and shape of the replayed launch that is most like `facts`.
    CounterReading counters;
    StepFacts counted;
};

struct CopySummary {
    std::size_t device = 0;
    Activity activity = Activity::to_device;
    bool pageable = false;
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    double total_ms = 0;
};

struct Gap {
    double start_ms = 0; ///< From the first event of the trace.
    double length_ms = 0;
    std::string after;
    std::string before;
};

/// Shorter gaps count as launch overhead, and longer ones as host work or waiting.
constexpr double short_gap_ms = 0.05;

struct DeviceSummary {
    DeviceInfo info; ///< Has no `architecture` if the process died before CUPTI described its device.
    std::size_t streams = 0;
    double span_ms = 0; ///< From the device's first event to its last.
    double busy_ms = 0;
    double overlapped_ms = 0; ///< Time with two or more kernels or copies running.
    std::uint64_t gaps = 0;
    double short_gaps_ms = 0;
    std::vector<Gap> longest_gaps;
};

struct Summary {
    std::vector<std::string> processes; ///< The processes that initialised CUDA.
    std::vector<DeviceSummary> devices; ///< The devices that had any activity.
    std::vector<KernelSummary> kernels; ///< Sorted by total time.
    std::vector<CopySummary> copies;    ///< Sorted by total time.
    std::vector<std::string> notes;
    std::vector<std::string> refusals;
};

/// "host to device"
const char* name_of(Activity activity);

/// Reads the files that the injected library left in a folder, and adds their events to `timeline` if there is one.
Summary summarise(const fs::path& folder, PerfettoWriter* timeline = nullptr);

} // namespace gputune::trace
