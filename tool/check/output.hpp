#pragma once

#include "profiler/base/config.hpp"
#include "tuner/engine/compare/result.hpp"

namespace gputune::gate {

/// "+15.2% (+14.1% to +16.0%)", or a placeholder if nothing was measured.
std::string change_text(const CaseResult& result);
/// Notes to print after the table, one per line.
std::vector<std::string> remarks_on(const CaseResult& result);

std::string check_text(const CheckResult& result);
/// Markdown for a pull request comment or a CI summary.
std::string check_markdown(const CheckResult& result);
std::string check_junit(const CheckResult& result);
Json check_json(const CheckResult& result);

} // namespace gputune::gate
