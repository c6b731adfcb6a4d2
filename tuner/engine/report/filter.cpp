#include "tuner/engine/report/filter.hpp"

#include "db/encoding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

namespace gputune {
namespace {

bool contains_ignoring_case(std::string_view text, std::string_view part) {
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    return part.empty() || !std::ranges::search(text, part, {}, lower, lower).empty();
}

} // namespace

bool device_passes(const DeviceInfo& device, std::string_view wanted) {
    return wanted.substr(0, wanted.find(':')) == name_of(device.kind) || contains_ignoring_case(device.name, wanted);
}

bool ReportFilter::passes(const PlanRecord& plan) const {
    return (job.empty() || job == plan.name) && constants.empty() && contains_ignoring_case(plan.devices, device);
}

bool ReportFilter::passes(const Context& context) const {
    const auto holds = [&](const Setting& wanted) {
        const Value* value = find_setting(context.constants, wanted.name);
        return value != nullptr && size_distance({wanted}, {{wanted.name, *value}}) == 0;
    };
    return device_passes(context.device, device) && (job.empty() || is_named(context, job)) &&
           std::ranges::all_of(constants, holds);
}

std::string size_label(const Context& context) {
    return context.case_name.empty() ? to_string(context.constants) : context.case_name;
}

std::string context_label(const Context& context) {
    const std::string size = size_label(context);
    return fmt::format("{}{} on {}", context.job, size.empty() ? "" : " (" + size + ")", context.device.name);
}

} // namespace gputune
