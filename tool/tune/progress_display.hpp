#pragma once

#include "profiler/base/statistics.hpp"
#include "tuner/search/search.hpp"
#include "tuner/space/space.hpp"

namespace gputune {

/// Shows a search on standard error: a bar on a terminal, and a line for each trial in a log.
class ProgressDisplay {
public:
    /// A `tag` means that other searches are printing too: each line starts with it, and no bar is drawn.
    ProgressDisplay(const std::string& title, const Space& space, const std::string& tag);
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay();

    void show(const Trial& trial, const Progress& progress);

private:
    void draw_bar(const Progress& progress);

    const Space& space_;
    std::string prefix_;
    bool terminal_;
    std::size_t tried_ = 0;
    std::size_t reused_ = 0;
    bool racing_ = false;
    std::optional<Stopwatch> since_drawn_;
};

/// Formats the configuration without its single-valued parameters, unless that leaves nothing.
std::string brief_config(const Config& config, const Space& space);

/// "4,362", or "about 1.2e+11" where the count is an estimate.
std::string count_text(const Space& space);
/// "4,362 valid configurations"
std::string valid_count_text(const Space& space);

} // namespace gputune
