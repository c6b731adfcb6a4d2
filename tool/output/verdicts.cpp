#include "tool/output/verdicts.hpp"

#include "profiler/base/text.hpp"
#include "profiler/classify/diagnosis.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace gputune {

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
