#pragma once

// A timeline for the terminal, for scripts, and for Perfetto.

#include "profiler/base/config.hpp"
#include "profiler/base/timeline.hpp"
#include "profiler/trace/perfetto.hpp"

namespace gputune {

/// A row of letters for each lane, with a key.
std::string timeline_text(const Timeline& timeline);
Json timeline_json(const Timeline& timeline);

/// The --trace file, if any. It is opened at once, so that a bad path is an error before anything runs.
class TraceFile {
public:
    explicit TraceFile(const std::string& path);
    void add(const std::string& title, const Timeline& timeline);
    void finish();

private:
    std::optional<PerfettoWriter> writer_;
};

} // namespace gputune
