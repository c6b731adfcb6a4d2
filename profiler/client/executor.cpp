#include "profiler/client/executor.hpp"

#include "profiler/base/files.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/launch_checks.hpp"

#include "profiler/device/diagnostics.hpp"
#include <dlfcn.h>

namespace gputune {
namespace {

/// A name that is missing from the source fails in every configuration, so it ends the command.
void refuse_unknown_names(const CompileRequest& request, const std::string& gist) {
    const std::string_view first = split_lines(gist).empty() ? "" : split_lines(gist).front();
    const auto has = [&](std::string_view words) { return first.find(words) != std::string_view::npos; };
    const bool in_our_text = first.starts_with("gputune-signature-probe") || first.starts_with("__nv_name_map");
    if (in_our_text &&
        (has("is undefined") || has("has no member") || has("has no field") || has("undeclared") ||
         has("no member named") || has("no template named") || has("must be a class or namespace name"))) {
        throw InputError(
            "{} lacks a kernel, symbol or field that the job names ({}): spell each as C++ does, with its namespaces",
            request.sources.files.front().name, trim(first.substr(first.find(':', first.find("error")) + 1)));
    }
}

} // namespace

std::string default_device() {
    std::error_code unreadable;
    if (fs::exists("/proc/driver/nvidia", unreadable) || fs::exists("/dev/nvidiactl", unreadable)) {
        return "cuda:0";
    }
    // Loading the driver does not initialise it.
    return ::dlopen("libcuda.so.1", RTLD_LAZY) != nullptr ? "cuda:0" : "cpu";
}

std::string device_headline(const DeviceInfo& device, bool chosen) {
    if (device.kind == DeviceKind::replay) {
        return fmt::format("Replaying a recording of {}: nothing is run", device.name);
    }
    const std::string facts = fmt::format("{}: {}, timed by {}", device.spec, device.name,
                                          device.timer == "cupti"    ? "CUPTI"
                                          : device.timer == "events" ? "CUDA events"
                                                                     : "the " + device.timer);
    if (device.kind == DeviceKind::cpu && !chosen) {
        return "No NVIDIA driver was found, so kernels run on the CPU, whose times say little about a GPU's.\nDevice " +
               facts;
    }
    return "Device " + facts;
}

std::optional<Fault> compile_variant(Executor& executor, Variant& variant, double* compile_ms,
                                     const std::stop_token& stop) {
    if (const auto reason = broken_limit(variant, executor.info())) {
        return Fault{Status::limits, *reason};
    }
    std::string place = variant.launches.empty() ? "the job" : variant.launches.front().place;
    try {
        for (Program& program : variant.programs) {
            if (!program.binary) {
                CompileResult result = executor.compile(program.request, stop);
                if (compile_ms != nullptr) {
                    *compile_ms += result.compile_ms;
                }
                if (!result.binary) {
                    const std::string errors = errors_in(result.log);
                    refuse_unknown_names(program.request, errors);
                    return Fault{Status::compile, errors + macro_cure(program.request.parameters, result.log),
                                 result.cause == Cause::configuration ? cause_in(result.log) : result.cause};
                }
                program.binary = std::move(result.binary);
            }
            check_symbols(program);
        }
        for (const Launch& launch : variant.launches) {
            place = launch.place;
            check_arguments(variant, launch);
        }
    } catch (const InputError& error) {
        throw InputError("{}: {}", place, error.what());
    }
    if (const auto reason = broken_limit(variant, executor.info())) {
        return Fault{Status::limits, *reason};
    }
    return std::nullopt;
}

Reply answer_or_throw(Reply reply) {
    if (const auto* fault = std::get_if<Fault>(&reply)) {
        throw NegativeAnswer("{} failed ({}): {}", fault->reference ? "the reference" : "the kernel",
                             name_of(fault->status), fault->reason);
    }
    return reply;
}

} // namespace gputune
