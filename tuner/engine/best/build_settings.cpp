#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/base/toolkit.hpp"
#include "profiler/device/diagnostics.hpp"
#include "profiler/device/source_tree.hpp"
#include "tuner/engine/best/best.hpp"
#include "tuner/engine/output_guard.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// nvcc passes its -D flags through a shell, and these characters cannot be escaped.
bool can_be_a_flag(const Macro& macro) {
    return macro.value.find_first_of("$`\n") == std::string::npos;
}

/// Returns nvcc's log if it fails. Results are cached, so that the same build is compiled only once.
std::string nvcc_failure(const fs::path& nvcc, const CompileRequest& request, const BuildSettings& settings,
                         BuildForm form) {
    const SourceTree tree(request.sources);
    const DeviceInfo& device = settings.context.device;
    Command command{.arguments = {nvcc, "-c", "winner.cu", "-o", "winner.o"}, .environment = {{"TMPDIR", "."}}};
    const bool names_target = std::ranges::any_of(
        request.options, [](const std::string& option) { return option.find("arch") != std::string::npos; });
    const std::vector<std::string> target(names_target ? 0 : 1,
                                          "-arch=" + (device.kind == DeviceKind::cuda ? device.architecture : "sm_90"));
    const std::vector<std::string> tuned =
        form == BuildForm::flags ? settings.flags() : std::vector<std::string>{"-include", "macros.h"};
    for (const auto* more : {&target, &tree.include_options(), &request.options, &tuned}) {
        command.arguments.insert(command.arguments.end(), more->begin(), more->end());
    }
    const std::string header = settings.macros_header();
    // Taking a kernel's address makes nvcc compile it, if it is a template.
    std::string unit = fmt::format("#include \"{}\"\nconst void* gputune_kernels[] = {{", tree.main_file().string());
    for (const KernelRequest& kernel : request.kernels) {
        unit += fmt::format("(const void*)({}), ", kernel.name);
    }
    unit += "nullptr};\n";
    const fs::path kept =
        cache_directory("code") / Hasher()
                                      .add(join(command.arguments, "\n"))
                                      .add(header + unit)
                                      .add(std::to_string(fs::last_write_time(nvcc).time_since_epoch().count()))
                                      .finish();
    if (fs::exists(kept)) {
        return read_file(kept);
    }
    const TemporaryDirectory folder;
    write_file(folder.path() / "macros.h", header);
    write_file(folder.path() / "winner.cu", unit);
    command.directory = folder.path();
    const Finished finished = run_command(command);
    const std::string log = finished.status == 0 ? "" : tree.with_user_names(finished.out + finished.err);
    if (const Cause cause = cause_in(log);
        cause != Cause::missing_file && cause != Cause::toolchain && (finished.status == 0 || !log.empty())) {
        write_file(kept, log);
    }
    return log;
}

} // namespace

BuildSettings::BuildSettings(const BestCase& best)
    : context(best.job_case.context), winner(best.winner.value()), headers_first(best.headers_first) {
    const Resolver& resolver = best.job_case.resolver;
    for (const Parameter& parameter : resolver.job().parameters) {
        parameters.push_back({parameter.name, *find_setting(winner.config, parameter.name)});
    }
    const Variant variant = resolver.resolve_without_data(winner.config);
    for (const Program& program : variant.programs) {
        for (const auto* group : {&program.request.parameters, &program.request.defines}) {
            std::ranges::copy_if(*group, std::back_inserter(macros), [&](const Macro& macro) {
                return std::ranges::count(macros, macro.name, &Macro::name) == 0;
            });
        }
    }
    if (!variant.programs.empty()) {
        options = variant.programs.front().request.options;
        sources = variant.programs.front().request.sources;
    }
    for (const Launch& launch : variant.launches) {
        const LaunchSettings step{variant.programs[launch.program].request.kernels[launch.kernel].name, launch.grid,
                                  launch.block, launch.shared};
        if (launches.empty() || launches.back() != step) {
            launches.push_back(step);
        }
    }
}

std::vector<std::string> BuildSettings::flags() const {
    std::vector<std::string> flags;
    for (const Macro& macro : macros) {
        if (!can_be_a_flag(macro)) {
            continue;
        }
        std::string& flag = flags.emplace_back("-D" + macro.name + "=");
        for (const char letter : macro.value) {
            // To nvcc, a comma starts another macro.
            flag.append(letter == ',' || letter == '\\' ? "\\" : "").push_back(letter);
        }
    }
    return flags;
}

std::string BuildSettings::macros_header() const {
    const auto definitions = [&](bool of_parameters) {
        std::string text;
        for (const Macro& macro : macros) {
            // A redefinition is only a warning and would build an unverified configuration, so make it an error.
            if ((find_setting(parameters, macro.name) != nullptr) == of_parameters) {
                text += fmt::format("#ifdef {0}\n#error \"{0} is tuned, and is also defined by a flag or by another "
                                    "job\"\n#endif\n#define {0} {1}\n",
                                    macro.name, macro.value);
            }
        }
        return text;
    };
    const auto for_nvcc = [](const std::string& text) {
        return text.empty() ? "" : "#ifdef __CUDACC__\n" + text + "#endif\n";
    };
    std::string headers;
    for (const std::string& header : headers_first ? leading_library_headers(sources) : std::vector<std::string>{}) {
        headers += fmt::format("#include <{}>\n", header);
    }
    return fmt::format("{}#pragma once\n\n{}{}{}{}", generated_header_mark, for_nvcc(unroll_constants(sources, macros)),
                       definitions(false), for_nvcc(headers), definitions(true));
}

std::vector<std::string> BuildSettings::missing_from_flags() const {
    std::vector<std::string> names;
    for (const Setting& parameter : parameters) {
        if (std::ranges::count(macros, parameter.name, &Macro::name) == 0) {
            names.push_back(parameter.name);
        }
    }
    for (const Macro& macro : macros) {
        if (!can_be_a_flag(macro)) {
            names.push_back(macro.name);
        }
    }
    return names;
}

void check_build(BestCase& best, BuildForm form, const Environment& environment) {
    static const std::optional<fs::path> nvcc = find_in_toolkit({"bin/nvcc"});
    BuildSettings settings(best);
    for (const Program& program : best.job_case.resolver.resolve_without_data(settings.winner.config).programs) {
        const std::string log = nvcc ? nvcc_failure(*nvcc, program.request, settings, form) : "";
        if (log.empty()) {
            continue;
        }
        const auto macros_build = [&](bool headers_first) {
            BuildSettings other = settings;
            other.headers_first = headers_first;
            return nvcc_failure(*nvcc, program.request, other, BuildForm::macros).empty();
        };
        const bool mended = (form == BuildForm::flags && macros_build(false)) ||
                            (!leading_library_headers(settings.sources).empty() && macros_build(true));
        if (mended && form == BuildForm::macros) {
            best.headers_first = settings.headers_first = true;
            continue;
        }
        const std::string cure =
            mended
                ? "\nIt builds with the same macros in a header: use --format macros with -include, or gputune_use_best"
                : macro_cure(settings.macros, log);
        environment.notify(fmt::format(
            "nvcc cannot build {} with {}:\n{}{}", program.request.sources.files.front().name,
            to_string(settings.parameters), errors_in(log),
            cure.empty() ? "\nFix the source, or give the job the `include` and `options` that your own build has"
                         : cure));
    }
}

} // namespace gputune
