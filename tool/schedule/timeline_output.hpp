#pragma once

// A timeline for the terminal, for scripts, for the store and for Perfetto.

#include "db/plans.hpp"
#include "profiler/base/config_json.hpp"
#include "profiler/trace/perfetto.hpp"
#include "tuner/schedule/timeline.hpp"

namespace gputune {

/// A row of letters for each lane, with a key.
std::string timeline_text(const Timeline& timeline);
Json timeline_json(const Timeline& timeline);
/// No more of its start than a page can draw.
std::vector<PlanSpan> spans_to_store(const Timeline& timeline);

/// What --trace names, if anything. It is opened at once, so that a bad path is an error before anything runs.
class TraceFile {
public:
    explicit TraceFile(const std::string& path);
    void add(const std::string& title, const Timeline& timeline);
    void finish();

private:
    std::optional<PerfettoWriter> writer_;
};

} // namespace gputune
