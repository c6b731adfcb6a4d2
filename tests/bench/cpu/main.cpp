// The CPU device's figures. Usage: bench_cpu peers|lanes|scaling [KERNEL...], or bench_cpu sync
// OCL_ICD_VENDORS chooses among PoCLs.

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/cpu/runtime/cpu_device.hpp"
#include "tests/bench/cpu/device_timing.hpp"

#include <algorithm>
#include <cmath>
#include <set>

using namespace gputune;

namespace {

std::string ask_peer(const std::string& peer, const std::string& workload = "") {
    Command command{.arguments = {PEERS_PROGRAM, peer}, .environment = {{"POCL_AFFINITY", "1"}}};
    if (!workload.empty()) {
        command.arguments.push_back(workload);
    }
    if (peer == "plain") {
        command.environment = {{"OMP_PROC_BIND", "true"}, {"OMP_WAIT_POLICY", "active"}};
    }
    const Finished finished = run_command(command);
    if (finished.status != 0) {
        throw SystemError("{} failed: {}", peer, finished.err);
    }
    return finished.out;
}

void compare_peers(Device& device, const std::vector<Workload>& chosen) {
    fmt::print("| Kernel | gputune, us | PoCL {}, us | PoCL / gputune | C++ loop, us | gputune / C++ |\n",
               ask_peer("version"));
    std::vector<double> compile_times;
    double pocl_mean = 1;
    double plain_mean = 1;
    for (std::size_t done = 0; const Workload& workload : chosen) {
        const double ours = at_best_block(workload, [&](const Extent& block) {
            const DeviceTiming timing = time_device(device, workload, block);
            compile_times.push_back(timing.compile_ms);
            return timing.run_ms;
        });
        const double pocl = std::stod(ask_peer("opencl", workload.name));
        const double plain = std::stod(ask_peer("plain", workload.name));
        fmt::print("| {} | {:.0f} | {:.0f} | {:.2f} | {:.0f} | {:.2f} |\n", workload.name, 1000 * ours, 1000 * pocl,
                   pocl / ours, 1000 * plain, ours / plain);
        pocl_mean *= std::pow(pocl / ours, 1.0 / main_workloads);
        plain_mean *= std::pow(ours / plain, 1.0 / main_workloads);
        if (++done == main_workloads) {
            fmt::print("| geometric mean | | | {:.2f} | | {:.2f} |\n", pocl_mean, plain_mean);
        }
    }
    fmt::print("compiling {} variants: median {:.0f} ms, longest {:.0f} ms\n", compile_times.size(),
               median(compile_times), std::ranges::max(compile_times));
}

void compare_lanes(Device& device, const std::vector<Workload>& chosen) {
    for (const Workload& workload : chosen) {
        for (const Extent& block : workload.blocks) {
            fmt::print("{:14} {:4} x {:2}", workload.name, block[0], block[1]);
            for (const Value& lanes : device.info().parameters.front().values) {
                fmt::print("   {:>3} lanes {:6.0f} us", to_string(lanes),
                           1000 * time_device(device, workload, block, {{"cpu.lanes", lanes}}).run_ms);
            }
            fmt::print("\n");
        }
    }
}

void compare_cores(Device& device, const std::vector<Workload>& chosen) {
    std::vector<double> on_all;
    on_all.reserve(chosen.size());
    for (const Workload& workload : chosen) {
        on_all.push_back(
            at_best_block(workload, [&](const Extent& block) { return time_device(device, workload, block).run_ms; }));
    }
    // Opened last, since it ties this thread to its core.
    const auto single = cpu::open_device("cpu:0");
    for (std::size_t index = 0; index < chosen.size(); ++index) {
        const double on_one = at_best_block(
            chosen[index], [&](const Extent& block) { return time_device(*single, chosen[index], block).run_ms; });
        fmt::print("{:14} 1 core {:6.0f} us, {} cores {:6.0f} us: {:.2f}x\n", chosen[index].name, 1000 * on_one,
                   device.info().sms, 1000 * on_all[index], on_one / on_all[index]);
    }
}

} // namespace

int main(int argc, char** argv) try {
    const std::string mode = argc > 1 ? argv[1] : "peers";
    const std::set<std::string> names(argv + std::min(argc, 2), argv + argc);
    std::vector<Workload> chosen = workloads();
    std::erase_if(chosen, [&](const Workload& workload) { return !names.empty() && !names.contains(workload.name); });
    const auto device = cpu::open_device("cpu");
    fmt::print("{}, {}\n", device->info().name, device->info().architecture);
    if (mode == "sync") {
        compare_synchronisation(*device);
    } else if (mode == "lanes") {
        compare_lanes(*device, chosen);
    } else if (mode == "scaling") {
        compare_cores(*device, chosen);
    } else {
        compare_peers(*device, chosen);
    }
} catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
