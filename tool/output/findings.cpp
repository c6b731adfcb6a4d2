#include "tool/output/findings.hpp"

#include "profiler/base/text.hpp"

#include "profiler/classify/diagnosis.hpp"
#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

std::string line_for(const OutputCheck& check) {
    using Kind = OutputCheck::Kind;
    if (check.kind == Kind::none) {
        return check.name + ": not checked";
    }
    const std::string error =
        check.limit == OutputCheck::Limit::exact
            ? "exact"
            : fmt::format("largest error {:.{}f}% of what {} allows", 100 * check.error_share,
                          check.error_share > 0 && check.error_share < 0.1 ? 1 : 0,
                          check.limit == OutputCheck::Limit::rounding ? "rounding" : "its tolerance");
    return fmt::format("{}: {} of {} elements written; {}; {}", check.name, with_commas(check.written),
                       with_commas(check.count),
                       check.kind == Kind::sum      ? "only their sum checked"
                       : check.kind == Kind::sorted ? "checked in sorted order"
                                                    : "each checked",
                       error);
}

} // namespace

std::vector<std::string> check_lines(const std::vector<OutputCheck>& checks) {
    std::vector<std::string> lines;
    for (const OutputCheck& check : checks) {
        if (check.kind != OutputCheck::Kind::unchanged) {
            lines.push_back(line_for(check));
        }
    }
    return lines;
}

std::string checks_text(const std::vector<OutputCheck>& checks, std::string_view indent) {
    std::string text;
    for (const std::string& line : check_lines(checks)) {
        text += fmt::format("{}{}\n", indent, line);
    }
    return text;
}

Json checks_to_json(const std::vector<OutputCheck>& checks) {
    Json list = Json::array();
    for (const OutputCheck& check : checks) {
        const bool checked = check.kind != OutputCheck::Kind::none;
        const auto if_checked = [&](const Json& value) { return checked ? value : Json(); };
        list.push_back({{"name", check.name},
                        {"check", OutputCheck::kind_names.at(static_cast<std::size_t>(check.kind))},
                        {"against", if_checked(check.against)},
                        {"limit", if_checked(OutputCheck::limit_names.at(static_cast<std::size_t>(check.limit)))},
                        {"elements", check.count},
                        {"written", if_checked(check.written)},
                        {"error_share", if_checked(check.error_share)}});
    }
    return list;
}

Json verdicts_json(const std::vector<KernelRecord>& kernels) {
    Json list = Json::array();
    for (const KernelRecord& kernel : kernels) {
        list.push_back(Json::parse(kernel.details));
    }
    return list;
}

std::string verdicts_text(const std::vector<KernelRecord>& kernels) {
    std::vector<std::string> parts;
    for (const Json& kernel : verdicts_json(kernels)) {
        std::string text = kernels.size() > 1 ? kernel.value("name", "") + ": " : "";
        text += verdict_text(kernel.value("verdict", ""), kernel.value("limit", ""));
        if (kernel.contains("roofline")) {
            text += fmt::format(", {} of the roof", percent(kernel["roofline"].value("roof_share", 0.0)));
        }
        parts.push_back(text);
    }
    const bool estimated = !kernels.empty() && kernels.front().evidence == "estimate";
    return join(parts, "; ") + (estimated ? " (estimate)" : "");
}

} // namespace gputune
