#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"
#include "tool/output/findings.hpp"
#include "tool/output/terminal.hpp"
#include "tool/profile/profile_output.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

double total_ms_of(const JobProfile& profile) {
    double total = 0;
    for (const KernelProfile& kernel : profile.kernels) {
        total += kernel.total_ms;
    }
    return total;
}

std::string ceilings_text(const Ceilings& ceilings) {
    std::vector<std::string> parts;
    for (const auto& [rates, unit] :
         {std::pair(&ceilings.bytes_per_second, "B/s"), std::pair(&ceilings.flops_per_second, "FLOP/s")}) {
        for (const auto& [name, rate] : *rates) {
            parts.push_back(spoken_name(name) + " " + rate_text(rate, unit));
        }
    }
    return join(parts, ", ");
}

Json counts_json(const WorkCount& work) {
    Json json = {{"bytes_read", work.bytes_read}, {"bytes_written", work.bytes_written}};
    if (work.warp_instructions > 0) {
        json.update({{"thread_instructions", work.thread_instructions},
                     {"warp_instructions", work.warp_instructions},
                     {"float_instructions", work.float_instructions},
                     {"double_instructions", work.double_instructions},
                     {"special_instructions", work.special_instructions},
                     {"memory_instructions", work.memory_instructions},
                     {"sectors", work.sectors},
                     {"lines", work.lines},
                     {"shared_cycles", work.shared_cycles},
                     {"conflict_cycles", work.conflict_cycles},
                     {"l2_bytes", work.l2_bytes},
                     {"missed_bytes", work.missed_bytes}});
    }
    return json;
}

Json case_json(const JobProfile& profile) {
    Json json = {{"job", profile.context.job},
                 {"case", profile.context.case_name},
                 {"constants", config_to_json(profile.context.constants)},
                 {"config", config_to_json(profile.config)}};
    if (!profile.samples_ms.empty()) {
        json.update({{"time_ms", median(profile.samples_ms)},
                     {"spread", spread_of(profile.samples_ms)},
                     {"samples_ms", profile.samples_ms},
                     {"verified_against", profile.truth},
                     {"verification", checks_to_json(profile.checks)}});
    }
    return json;
}

} // namespace

std::string job_text(const JobProfile& profile) {
    std::string text = fmt::format("\n{}{}{}\n", styled(title_of(profile.context), Style::bold),
                                   profile.config.empty() ? "" : "  ", to_string(profile.config));
    const bool timed = !profile.samples_ms.empty();
    if (timed) {
        text += fmt::format("{} +/- {:.1f}%, the median of {} from {} to {}; verified against {}\n",
                            styled(format_time(median(profile.samples_ms)), Style::bold),
                            100 * spread_of(profile.samples_ms), count_of(profile.samples_ms.size(), "launch"),
                            format_time(std::ranges::min(profile.samples_ms)),
                            format_time(std::ranges::max(profile.samples_ms)), profile.truth);
        text += checks_text(profile.checks, "  ");
    }
    for (const KernelProfile& kernel : profile.kernels) {
        text += "\n" + kernel.facts.kernel;
        if (timed && (profile.kernels.size() > 1 || kernel.calls > 1)) {
            text += fmt::format(": {}{}, {} of the time", kernel.calls > 1 ? fmt::format("{} x ", kernel.calls) : "",
                                format_time(kernel.facts.time_ms), percent(kernel.total_ms / total_ms_of(profile)));
        }
        text += "\n" + kernel_text(kernel);
    }
    return timed ? text + fmt::format("\nCeilings: {}\n", ceilings_text(profile.ceilings)) : text;
}

Json job_json(const DeviceInfo& device, const std::vector<JobProfile>& profiles) {
    Json json = {{"device", device_to_json(device)}};
    if (profiles.size() == 1) {
        json.update(case_json(profiles.front()));
    }
    json["kernels"] = Json::array();
    for (const JobProfile& profile : profiles) {
        for (std::size_t index = 0; index < profile.kernels.size(); ++index) {
            Json kernel = kernel_json(profile.kernels[index]);
            if (!profile.context.case_name.empty()) {
                kernel["case"] = profile.context.case_name;
            }
            if (profile.kernels.size() > 1 && !profile.samples_ms.empty()) {
                kernel["share"] = profile.kernels[index].total_ms / total_ms_of(profile);
            }
            if (!profile.counters.empty()) {
                kernel["counters"] = profile.counters[index].values;
            } else if (!profile.counts.empty()) {
                kernel["counts"] = counts_json(profile.counts[index]);
            }
            json["kernels"].push_back(std::move(kernel));
        }
        if (profiles.size() > 1) {
            json["cases"].push_back(case_json(profile));
        }
    }
    if (!profiles.empty() && !profiles.front().samples_ms.empty()) {
        const Ceilings& ceilings = profiles.front().ceilings;
        json["ceilings"] = {{"bytes_per_second", ceilings.bytes_per_second},
                            {"flops_per_second", ceilings.flops_per_second}};
    }
    return json;
}

} // namespace gputune
