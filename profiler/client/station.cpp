#include "profiler/client/station.hpp"

#include "profiler/base/files.hpp"
#include "profiler/base/text.hpp"
#include "profiler/device/launch_checks.hpp"

#include <dlfcn.h>

namespace gputune {
namespace {

/// The errors of a compiler's log, without the warnings and quoted source round them.
std::string gist_of(const std::string& log) {
    constexpr std::size_t most_lines = 4;
    std::vector<std::string> errors;
    for (const std::string_view line : split_lines(log)) {
        const bool is_tally = line.find("detected in the compilation") != std::string_view::npos;
        if (line.find("error") != std::string_view::npos && !line.starts_with("  ") && !is_tally &&
            errors.size() < most_lines) {
            errors.emplace_back(trim(line));
        }
    }
    return errors.empty() ? std::string(trim(log)) : join(errors, "\n");
}

/// A parameter that is a macro replaces its name everywhere, also where the source means something else by it.
std::string macro_clash_hint(const CompileRequest& request, const std::string& log) {
    if (log.find("expected") == std::string::npos) {
        return "";
    }
    // Compilers quote the offending line under their first error.
    const std::vector<std::string_view> lines =
        split_lines(std::string_view(log).substr(std::min(log.find("error"), log.size())));
    const std::string quoted = lines.size() > 1 ? fmt::format(" {} ", lines[1]) : "";
    for (const Macro& macro : request.parameters) {
        for (std::size_t at = quoted.find(macro.name); at != std::string::npos; at = quoted.find(macro.name, at + 1)) {
            if (!is_word_character(quoted[at - 1]) && !is_word_character(quoted[at + macro.name.size()])) {
                return fmt::format(
                    "\nthe parameter {0} is a macro; if the source uses that name for something else, write "
                    "`{0}: {{values: [...], macro: false}}`",
                    macro.name);
            }
        }
    }
    return "";
}

/// No configuration can mend a name that the source does not have, so it ends the command.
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

std::optional<Fault> compile_variant(Station& station, Variant& variant, double* compile_ms,
                                     const std::stop_token& stop) {
    if (const auto reason = broken_limit(variant, station.info())) {
        return Fault{Status::limits, *reason};
    }
    for (Program& program : variant.programs) {
        if (program.binary) {
            continue;
        }
        CompileResult result = station.compile(program.request, stop);
        if (compile_ms != nullptr) {
            *compile_ms += result.compile_ms;
        }
        if (!result.binary) {
            const std::string gist = gist_of(result.log);
            refuse_unknown_names(program.request, gist);
            return Fault{Status::compile, gist + macro_clash_hint(program.request, result.log)};
        }
        program.binary = std::move(result.binary);
    }
    check_arguments(variant);
    if (const auto reason = broken_limit(variant, station.info())) {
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
