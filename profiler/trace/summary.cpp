#include "profiler/trace/summary.hpp"

#include "profiler/base/text.hpp"
#include "profiler/trace/kernel_names.hpp"
#include "profiler/trace/tallies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

namespace gputune::trace {
namespace {

DeviceInfo info_of(const ProcessTrace::NamedDevice& device) {
    const std::int64_t reserved = device.major >= 8 ? 1024 : 0;
    return {.kind = DeviceKind::cuda,
            .name = device.name,
            .architecture = fmt::format("sm_{}{}", device.major, device.minor),
            .timer = "cupti",
            .sms = static_cast<int>(device.sms & 0xffffU),
            .max_threads_per_sm = static_cast<int>(device.warps_per_sm & 0xffffU) * 32,
            .registers_per_sm = static_cast<int>(device.registers_per_sm),
            .max_shared = device.shared_per_sm - reserved,
            .shared_per_sm = device.shared_per_sm,
            .reserved_shared = reserved,
            .cache_bytes = device.cache_bytes,
            .clock_hz = static_cast<double>(device.clock_khz) * 1e3,
            .rated_bytes_per_second = static_cast<double>(device.bytes_per_second)};
}

void add_once(std::vector<std::string>& lines, const std::string& line) {
    if (std::ranges::find(lines, line) == lines.end()) {
        lines.push_back(line);
    }
}

class Summariser {
public:
    Summariser(const fs::path& folder, PerfettoWriter* timeline)
        : processes_(read_processes(folder)), timeline_(timeline) {
        for (const ProcessTrace& process : processes_) {
            std::vector<Route>& routes = routes_.emplace_back();
            for (const ProcessTrace::NamedOperation& operation : process.operations) {
                routes.push_back(route_for(process, operation));
            }
            for (const ProcessTrace::ReadReplay& replay : process.replays) {
                routes[replay.operation].kernel->add(process.operations[replay.operation], replay);
            }
        }
    }

    Summary run() {
        for_each_event(processes_, [this](std::size_t process, const Event& event) { add(process, event); });
        Summary summary;
        for (const ProcessTrace& process : processes_) {
            add_remarks(summary, process);
        }
        for (DeviceTally& device : devices_) {
            summary.devices.push_back(device.finish());
        }
        for (auto& [key, tally] : kernels_) {
            summary.kernels.push_back(tally.finish());
        }
        for (const auto& [key, copies] : copies_) {
            summary.copies.push_back(copies);
        }
        std::erase_if(summary.kernels, [](const KernelSummary& kernel) { return kernel.calls == 0; });
        std::erase_if(summary.copies, [](const CopySummary& copies) { return copies.calls == 0; });
        std::ranges::stable_sort(summary.kernels, std::greater(), &KernelSummary::total_ms);
        std::ranges::stable_sort(summary.copies, std::greater(), &CopySummary::total_ms);
        return summary;
    }

private:
    /// Where the events of one operation are added up.
    struct Route {
        std::size_t device = 0;
        KernelTally* kernel = nullptr;
        CopySummary* copies = nullptr;
        const std::string* name = nullptr;
        PerfettoWriter::Label label;
    };

    std::size_t device_for(const ProcessTrace& process, std::uint32_t number) {
        const auto described = process.devices.find(number);
        const bool known = described != process.devices.end();
        const std::string identity =
            known ? std::string(described->second.uuid.data(), described->second.uuid.size()) : std::to_string(number);
        const auto [entry, is_new] = device_numbers_.emplace(identity, devices_.size());
        if (is_new) {
            DeviceInfo info = known ? info_of(described->second) : DeviceInfo{.kind = DeviceKind::cuda, .name = "GPU"};
            // Ranks that each see one GPU all call it 0.
            while (!taken_numbers_.insert(number).second) {
                ++number;
            }
            info.spec = fmt::format("cuda:{}", number);
            devices_.emplace_back(std::move(info));
        }
        return entry->second;
    }

    Route route_for(const ProcessTrace& process, const ProcessTrace::NamedOperation& operation) {
        Route route{.device = device_for(process, operation.device)};
        std::map<std::string, std::string> details;
        if (operation.activity == Activity::kernel) {
            const std::string name = demangled(operation.name);
            route.kernel = &kernels_.try_emplace({route.device, name}, name, route.device).first->second;
            route.name = &*names_.insert(short_kernel_name(name, 120)).first;
            details = {{"block", fmt::to_string(fmt::join(operation.block, "x"))},
                       {"registers", std::to_string(operation.registers)},
                       {"shared", format_bytes(std::uint64_t{operation.static_shared} + operation.dynamic_shared)}};
        } else {
            const CopySummary none{route.device, operation.activity, operation.pageable != 0};
            route.copies = &copies_.try_emplace({none.device, none.activity, none.pageable}, none).first->second;
            route.name = &*names_.emplace(name_of(operation.activity)).first;
        }
        if (timeline_ != nullptr) {
            route.label = PerfettoWriter::label(*route.name, details);
        }
        return route;
    }

    void add(std::size_t process, const Event& event) {
        origin_ns_ = std::min(origin_ns_, event.start_ns);
        const Route& route = routes_[process][event.operation];
        const std::uint64_t start_ns = event.start_ns - origin_ns_;
        const std::uint64_t end_ns = event.end_ns - origin_ns_;
        const std::uint64_t stream = process << 32U | event.stream;
        devices_[route.device].add(start_ns, end_ns, stream, *route.name);
        if (route.kernel != nullptr) {
            route.kernel->add(processes_[process].operations[event.operation], event.amount, end_ns - start_ns);
        } else {
            ++route.copies->calls;
            route.copies->bytes += event.amount;
            route.copies->total_ms += in_ms(end_ns - start_ns);
        }
        if (timeline_ == nullptr) {
            return;
        }
        const auto [track, is_new] = tracks_.try_emplace({route.device, stream});
        if (is_new) {
            const DeviceInfo& device = devices_[route.device].info();
            track->second = timeline_->track(fmt::format("{} {}", device.spec, device.name),
                                             fmt::format("{} stream {}", processes_[process].name, event.stream));
        }
        timeline_->add(track->second, route.label, start_ns, end_ns,
                       route.kernel != nullptr ? fmt::format("grid {}", fmt::join(unpack_grid(event.amount), "x"))
                                               : format_bytes(event.amount));
    }

    static void add_remarks(Summary& summary, const ProcessTrace& process) {
        summary.processes.push_back(process.name);
        for (const std::string& note : process.notes) {
            add_once(summary.notes, note);
        }
        if (!process.refusal.empty()) {
            add_once(summary.refusals, process.refusal);
        } else if (!process.finished && !process.operations.empty()) {
            summary.notes.push_back(fmt::format(
                "{} was killed, left by _exit, is still running or filled the temporary folder, so its last launches "
                "may be missing",
                process.name));
        }
    }

    std::vector<ProcessTrace> processes_;
    PerfettoWriter* timeline_;
    std::vector<std::vector<Route>> routes_;
    std::deque<DeviceTally> devices_;
    std::map<std::string, std::size_t> device_numbers_;
    std::set<std::uint32_t> taken_numbers_;
    std::map<std::pair<std::size_t, std::string>, KernelTally> kernels_;
    std::map<std::tuple<std::size_t, Activity, bool>, CopySummary> copies_;
    std::map<std::pair<std::size_t, std::uint64_t>, std::size_t> tracks_;
    std::set<std::string> names_;
    std::uint64_t origin_ns_ = UINT64_MAX;
};

} // namespace

const char* name_of(Activity activity) {
    constexpr std::array names = {"kernel",          "host to device", "device to host", "device to device",
                                  "between devices", "host to host",   "memset"};
    return names.at(static_cast<std::size_t>(activity));
}

Summary summarise(const fs::path& folder, PerfettoWriter* timeline) {
    return Summariser(folder, timeline).run();
}

} // namespace gputune::trace
