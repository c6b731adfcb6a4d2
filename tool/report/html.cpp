#include "embedded/chart_js.hpp"
#include "embedded/charts_js.hpp"
#include "embedded/elements_js.hpp"
#include "embedded/report_css.hpp"
#include "embedded/report_js.hpp"
#include "tool/report/formats.hpp"

#include <fmt/core.h>

namespace gputune {

std::string report_html(const Report& report) {
    // User text reaches the page only as this JSON, with "</script>" escaped, and is inserted as text nodes.
    std::string data;
    for (const char letter : report_json(report)) {
        if (letter == '<') {
            data += "\\u003c";
        } else {
            data += letter;
        }
    }
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>gputune report</title>
<style>{}</style>
</head>
<body>
<noscript>This report is drawn by JavaScript. gputune report --format markdown needs none.</noscript>
<script type="application/json" id="data">{}</script>
<script>{}</script>
<script>{}{}{}</script>
</body>
</html>
)",
                       embedded::report_css, data, embedded::chart_js, embedded::elements_js, embedded::charts_js,
                       embedded::report_js);
}

} // namespace gputune
