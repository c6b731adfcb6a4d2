#include "profiler/base/text.hpp"
#include "tool/check/output.hpp"
#include "tool/output/escape.hpp"
#include "tool/output/findings.hpp"
#include "tuner/engine/job_case.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace gputune::gate {
namespace {

Json side_json(const std::optional<SideResult>& side) {
    if (!side) {
        return nullptr;
    }
    return {{"config", config_to_json(side->config)},
            {"origin", side->origin},
            {"time_ms", side->time_ms ? Json(*side->time_ms) : Json()}};
}

Json case_json(const CaseResult& result) {
    const bool bounded = result.ratio && std::isfinite(result.ratio->high);
    return {{"job", result.job},
            {"case", result.case_name},
            {"file", result.file},
            {"outcome", name_of(result.outcome)},
            {"ratio", result.ratio ? Json(result.ratio->value) : Json()},
            {"interval", bounded ? Json::array({result.ratio->low, result.ratio->high}) : Json()},
            {"identical", result.identical},
            {"rounds", result.rounds},
            {"status", name_of(result.status)},
            {"reason", result.reason},
            {"truth", result.truth},
            {"verification", checks_to_json(result.checks)},
            {"now", side_json(result.now)},
            {"baseline", side_json(result.before)},
            {"notes", result.notes},
            {"elapsed_ms", result.elapsed_ms}};
}

/// Escapes an attribute or an element's text. XML cannot represent control characters or invalid UTF-8.
std::string xml_text(std::string_view text) {
    std::string escaped;
    for (const char letter : Json::parse(json_text(printable(text))).get<std::string>()) {
        const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        escaped += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return escaped;
}

class JunitSuite {
public:
    enum class Mark : std::uint8_t { none, failure, error, skipped };
    struct Test {
        std::string name;
        std::string file;
        double elapsed_ms = 0;
        Mark mark = Mark::none;
        std::string_view type;
        std::vector<std::string> lines; ///< The first is the message.
    };

    void add(Test test) {
        constexpr std::array<std::string_view, 4> elements = {"", "failure", "error", "skipped"};
        for (std::string& line : test.lines) {
            line = xml_text(line);
        }
        const auto mark = static_cast<std::size_t>(test.mark);
        body_ += fmt::format("    <testcase classname=\"gputune.check\" name=\"{}\" file=\"{}\" time=\"{:.3f}\">\n",
                             xml_text(test.name), xml_text(test.file), test.elapsed_ms / 1e3);
        if (test.mark == Mark::skipped) {
            body_ += fmt::format("      <skipped message=\"{}\"/>\n", test.lines.front());
        } else if (test.mark != Mark::none) {
            body_ += fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n", elements.at(mark), test.type,
                                 test.lines.front(), join(test.lines, "\n"));
        } else {
            body_ += fmt::format("      <system-out>{}</system-out>\n", join(test.lines, "\n"));
        }
        body_ += "    </testcase>\n";
        ++counts_.at(mark);
        elapsed_ms_ += test.elapsed_ms;
    }

    [[nodiscard]] std::string text() const {
        const auto [passed, failures, errors, skipped] = counts_;
        return fmt::format(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"gputune check\" "
            "tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\" time=\"{:.3f}\">\n{}  </testsuite>\n"
            "</testsuites>\n",
            passed + failures + errors + skipped, failures, errors, skipped, elapsed_ms_ / 1e3, body_);
    }

private:
    std::string body_;
    std::array<std::size_t, 4> counts_{};
    double elapsed_ms_ = 0;
};

} // namespace

std::string check_junit(const CheckResult& result) {
    using Mark = JunitSuite::Mark;
    const bool all_new = fails_for_being_new(result);
    JunitSuite suite;
    for (const CaseResult& one : result.cases) {
        std::vector<std::string> lines = remarks_on(one);
        const std::string change = change_text(one);
        const std::string detail = all_new                            ? conclusion_of(result)
                                   : change.empty() && !lines.empty() ? lines.front()
                                                                      : change;
        lines.insert(lines.begin(), fmt::format("{}: {}", name_of(one.outcome), detail));
        const bool failed = all_new || one.outcome == Outcome::slower || one.outcome == Outcome::wrong;
        suite.add({title_of(one.job, one.case_name), one.file, one.elapsed_ms,
                   failed                                 ? Mark::failure
                   : one.outcome == Outcome::inconclusive ? Mark::error
                                                          : Mark::none,
                   name_of(one.outcome), std::move(lines)});
    }
    for (const Vanished& gone : result.vanished) {
        suite.add({title_of(gone.job, gone.case_name),
                   gone.file,
                   0,
                   result.policy.allow_removed ? Mark::skipped : Mark::failure,
                   "vanished",
                   {"vanished: the baseline has it, and the working tree does not"}});
    }
    return suite.text();
}

Json check_json(const CheckResult& result) {
    Json json = {{"device", device_to_json(result.device)},
                 {"against", result.baseline.empty() ? Json() : Json(result.baseline)},
                 {"threshold", result.policy.threshold},
                 {"passed", exit_code_of(result) == ExitCode::done},
                 {"conclusion", conclusion_of(result)},
                 {"jobs", Json::array()},
                 {"vanished", Json::array()}};
    for (const CaseResult& one : result.cases) {
        json["jobs"].push_back(case_json(one));
    }
    for (const Vanished& gone : result.vanished) {
        json["vanished"].push_back({{"job", gone.job}, {"case", gone.case_name}, {"file", gone.file}});
    }
    return json;
}

} // namespace gputune::gate
