find_package(simdjson REQUIRED)
find_file(GPUTUNE_CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js, which HTML reports carry (Debian: libjs-chart.js)")

gputune_library(gputune_report gputune_engine)
target_link_libraries(gputune_report PRIVATE simdjson::simdjson Boost::headers)
gputune_embed(gputune_report chart_js ${GPUTUNE_CHART_JS})
gputune_embed(gputune_report report_css page/report.css)
foreach(script elements charts report)
  gputune_embed(gputune_report ${script}_js page/${script}.js)
endforeach()
