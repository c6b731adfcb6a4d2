#include "tests/support/sandbox.hpp"
#include "tool/check/output.hpp"

#include <doctest/doctest.h>

namespace gputune::gate {
namespace {

CheckResult result_with(const std::vector<Outcome>& outcomes) {
    CheckResult result{.baseline = "main"};
    for (const Outcome outcome : outcomes) {
        result.cases.push_back({.job = "job", .outcome = outcome, .now = SideResult{}});
    }
    return result;
}

TEST_CASE("the exit code is that of the worst outcome") {
    using enum Outcome;
    CHECK(exit_code_of(result_with({same, faster, is_new})) == ExitCode::done);
    CHECK(exit_code_of(result_with({faster, inconclusive})) == ExitCode::undecided);
    CHECK(exit_code_of(result_with({inconclusive, slower})) == ExitCode::no);
    CHECK(exit_code_of(result_with({wrong, inconclusive})) == ExitCode::no);
    CHECK(exit_code_of(result_with({is_new, is_new})) == ExitCode::no);
    CHECK(exit_code_of(result_with(std::vector(256, slower))) == ExitCode::no);
}

TEST_CASE("JUnit fails whenever the exit code does") {
    using enum Outcome;
    CHECK_CONTAINS(check_junit(result_with({same, slower, wrong, inconclusive, is_new})),
                   "tests=\"5\" failures=\"2\" errors=\"1\" skipped=\"0\"");
    CHECK_CONTAINS(check_junit(result_with({is_new})), "failures=\"1\"");
    CheckResult result = result_with({same});
    result.vanished.push_back({"gone"});
    CHECK_CONTAINS(check_junit(result), "tests=\"2\" failures=\"1\"");
    result.policy.allow_removed = true;
    CHECK_CONTAINS(check_junit(result), "failures=\"0\" errors=\"0\" skipped=\"1\"");
}

TEST_CASE("names and messages stay text") {
    CheckResult result = result_with({Outcome::wrong});
    result.cases[0].job = "=k<T>|\"x\" & @all";
    result.cases[0].reason = "]]></failure>\x1b[2J\xff\n<img src=x>";
    const std::string junit = check_junit(result);
    CHECK_CONTAINS(junit, "name=\"=k&#60;T&#62;|&#34;x&#34; &#38; @all\"");
    CHECK_CONTAINS(junit, "]]&#62;&#60;/failure&#62;\\x1b[2J\xef\xbf\xbd");
    const std::string markdown = check_markdown(result);
    CHECK_CONTAINS(markdown, "| =k\\<T\\>\\|\"x\" \\& \\@all | **wrong** |");
    CHECK_CONTAINS(markdown, "- \\<img src=x\\>");
    CHECK_CONTAINS(check_text(result), "\\x1b[2J");
}

} // namespace
} // namespace gputune::gate
