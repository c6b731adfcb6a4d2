#include "tuner/engine/profile/program_profile.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/trace/kernel_names.hpp"

#include <atomic>
#include <csignal>

namespace gputune {
namespace {

std::atomic<int> traced_process = 0;
/// A signal that came before the program's id was known.
std::atomic<int> early_signal = 0;

/// While it exists, terminating signals go only to the profiled program, so that its profile is still shown.
class SignalRelay {
public:
    SignalRelay() {
        struct sigaction action{};
        action.sa_flags = SA_SIGINFO | SA_RESTART;
        action.sa_sigaction = [](int signal, siginfo_t* info, void* /*context*/) {
            if (traced_process == 0) {
                early_signal = signal;
            } else if (info->si_code != SI_KERNEL) { // Terminal signals reach the program directly.
                ::kill(traced_process, signal);
            }
        };
        for (auto& [signal, before] : before_) {
            // An ignored signal, as under nohup, must stay ignored in the program.
            if (::sigaction(signal, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
                ::sigaction(signal, &action, nullptr);
            }
        }
    }
    SignalRelay(const SignalRelay&) = delete;
    SignalRelay& operator=(const SignalRelay&) = delete;
    ~SignalRelay() {
        traced_process = 0;
        for (const auto& [signal, before] : before_) {
            ::sigaction(signal, &before, nullptr);
        }
    }

private:
    std::map<int, struct sigaction> before_ = {{SIGINT, {}}, {SIGQUIT, {}}, {SIGTERM, {}}, {SIGHUP, {}}};
};

int run_traced(const ProgramRequest& request, const fs::path& folder) {
    constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
    if (const auto other = environment_variable(injection_variable)) {
        throw InputError("{} already names {}, and CUDA loads only one such library. Unset it, and run outside Nsight",
                         injection_variable, *other);
    }
    const fs::path library = install_prefix() / "lib/gputune/libgputune-trace.so";
    if (!fs::exists(library)) {
        throw SystemError(
            "this build cannot trace programs, since it has no {}. Build where the CUDA toolkit is installed",
            library.string());
    }
    Command command{.arguments = request.command,
                    .environment = {{injection_variable, library}, {trace::folder_variable, fs::absolute(folder)}}};
    if (request.counters) {
        command.environment[trace::counters_variable] = request.kernel_pattern;
    }
    const SignalRelay relay;
    Process process(command);
    traced_process = process.id();
    if (const int signal = early_signal.exchange(0); signal != 0) {
        process.send_signal(signal);
    }
    return process.wait();
}

KernelProfile profile_of(trace::KernelSummary& kernel, const DeviceInfo& device) {
    KernelProfile profile{kernel.facts, kernel.calls, kernel.total_ms, std::move(kernel.samples_ms)};
    if (kernel.counters.values.empty()) {
        profile.diagnosis = diagnose(kernel.facts, std::nullopt, device, {});
    } else {
        profile.diagnosis =
            diagnose(kernel.counted, figures_from_counters(kernel.counters), device, rated_ceilings(device));
        profile.diagnosis.residency = residency_of(kernel.facts, device);
    }
    return profile;
}

} // namespace

ProgramProfile profile_program(const ProgramRequest& request) {
    // Validate the request before spending time on running the program.
    const KernelFilter filter(request.kernel_pattern);
    std::optional<PerfettoWriter> timeline;
    if (!request.timeline_path.empty()) {
        timeline.emplace(request.timeline_path);
    }
    const TemporaryDirectory folder;
    const Stopwatch watch;
    ProgramProfile profile{.request = request, .status = run_traced(request, folder.path())};
    profile.wall_ms = watch.elapsed_ms();
    profile.summary = trace::summarise(folder.path(), timeline ? &*timeline : nullptr);
    if (timeline && !profile.summary.devices.empty()) {
        timeline->finish();
    }
    std::vector<trace::KernelSummary>& kernels = profile.summary.kernels;
    for (const trace::KernelSummary& kernel : kernels) {
        profile.all_kernels_ms += kernel.total_ms;
    }
    profile.unmatched =
        std::erase_if(kernels, [&](const auto& kernel) { return !filter.matches(kernel.facts.kernel); });
    for (trace::KernelSummary& kernel : kernels) {
        profile.kernels.push_back(profile_of(kernel, profile.summary.devices[kernel.device].info));
    }
    return profile;
}

void save_program_profile(const Store& store, const ProgramProfile& profile) {
    const std::vector<std::string>& command = profile.request.command;
    std::string name = fs::path(command.front()).filename();
    // An interpreter's name does not tell one script from another.
    for (const fs::path word : command) {
        if (word.extension() == ".py" || word.extension() == ".sh" || word.extension() == ".jl") {
            name = word.filename();
            break;
        }
    }
    for (std::size_t device = 0; device < profile.summary.devices.size(); ++device) {
        ProfileRecord record{.context = {.job = name, .device = profile.summary.devices[device].info},
                             .command = command};
        for (std::size_t index = 0; index < profile.kernels.size(); ++index) {
            if (profile.summary.kernels[index].device == device) {
                record.kernels.push_back(kernel_record(profile.kernels[index]));
            }
        }
        if (!record.kernels.empty()) {
            save_profile(store, record);
        }
    }
}

} // namespace gputune
