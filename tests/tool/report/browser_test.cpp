#include "tests/tool/report/sample_store.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

bool lacks_chromium() {
    return run_command({{"sh", "-c", "command -v chromium"}}).status != 0;
}

Json seen_in_browser(const Sandbox& box, std::string page) {
    page.insert(page.find("<title>"),
                "<script>window.errors = []; onerror = (message) => errors.push(message);</script>");
    page.insert(page.rfind("</body>"), "<script>" + read_file(test_data("report/probe.js")) + "</script>");
    // Chromium's sandbox refuses to start as root, which CI is.
    const Finished browser = run_command(
        {.arguments = {"chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                       "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1400,1000", "--virtual-time-budget=5000",
                       "--user-data-dir=" + box.path("profile").string(), "--dump-dom",
                       "file://" + box.write("page.html", page)},
         .environment = {{"HOME", box.path()}}});
    const std::size_t body = browser.out.rfind("<body>");
    REQUIRE_MESSAGE(body != std::string::npos, browser.err);
    const std::string text = browser.out.substr(body + 6, browser.out.rfind("</body>") - body - 6);
    REQUIRE_MESSAGE(text.starts_with("SEEN"), text.substr(0, 2000));
    return Json::parse(text.substr(4));
}

TEST_CASE("the HTML report works in a browser" * doctest::skip(lacks_chromium())) {
    const samples::FilledStore filled;
    const Json seen = seen_in_browser(filled.box, filled.box.run({"report", "--format", "html"}).out);
    CHECK(seen["errors"] == Json::array());
    CHECK(seen["fetched"] == 0);
    CHECK(seen["times"] == Json::array({"1.25 ms", "1.25 ms", "16.01 ms"}));
    CHECK(seen["filtered"] == 2);
    CHECK((seen["heat"]["cells"] == 12 && seen["heat"]["winner"] == "1.00"));

    const Json& entries = seen["entries"];
    REQUIRE(entries.size() == 4);
    const Json& charts = entries[0]["charts"];
    REQUIRE(charts.size() == 4);
    CHECK(charts["roofline"]["default"][0]["x"] == 5);
    CHECK(charts["roofline"]["tuned"][0]["y"] == 1.6e13);
    CHECK(charts["convergence"]["best so far"].back()["y"] == 1.25);
    CHECK(charts["importance"][""][0]["y"] == "TILE");
    CHECK(charts["history"]["tuned"].size() == 2);
    CHECK_CONTAINS(entries[0]["text"].get<std::string>(), "2 wrong");

    CHECK(seen["title"] == "gputune report");
    CHECK(entries[1]["title"] == samples::hostile_job);
    CHECK_CONTAINS(entries[1]["text"].get<std::string>(), samples::hostile_token);
    CHECK_CONTAINS(entries[2]["text"].get<std::string>(), samples::hostile_kernel);
    CHECK(entries[3]["charts"]["timeline"][""].size() == 2);
    for (const Json& entry : entries) {
        CHECK(entry["foreign"] == 0);
    }
}

} // namespace
} // namespace gputune
