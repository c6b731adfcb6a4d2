#pragma once

#include "profiler/base/config_json.hpp"
#include "tuner/engine/compare/result.hpp"

namespace gputune::gate {

/// "+15.2% (+14.1% to +16.0%)", or what stands in for a measurement.
std::string change_text(const CaseResult& result);
/// What there is to say beyond the table, a line each.
std::vector<std::string> remarks_on(const CaseResult& result);

std::string check_text(const CheckResult& result);
/// For a pull request's comment or a CI run's summary.
std::string check_markdown(const CheckResult& result);
std::string check_junit(const CheckResult& result);
Json check_json(const CheckResult& result);

} // namespace gputune::gate
