#include "tool/output/timeline.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace gputune {
namespace {

constexpr std::size_t timeline_columns = 72;
constexpr std::size_t most_lanes_drawn = 12;

/// Gives each label a letter: its initial if that is free, and '#' once the letters run out.
class Letters {
public:
    char of(const std::string& label) {
        const auto [entry, is_new] = letters_.emplace(label, '#');
        const std::size_t free = is_new ? label.find_first_of(unused_) : 0;
        if (is_new && !unused_.empty()) {
            entry->second = free != std::string::npos ? label[free] : unused_.front();
            std::erase(unused_, entry->second);
            key_.push_back(fmt::format("{} {}", entry->second, label));
        }
        return entry->second;
    }
    [[nodiscard]] std::string key() const {
        return join(key_, ", ") + (letters_.size() > key_.size() ? ", # others" : "");
    }

private:
    std::string unused_ = "abcdefghijklmnopqrstuvwxyz";
    std::map<std::string, char> letters_;
    std::vector<std::string> key_;
};

struct DrawnLane {
    std::string name;
    std::array<std::map<char, double>, timeline_columns> covered; ///< How much of each column each letter takes.
};

} // namespace

std::string timeline_text(const Timeline& timeline) {
    const double end_ms = timeline.empty() ? 0 : std::ranges::max(timeline, {}, &Bar::end_ms).end_ms;
    if (end_ms <= 0) {
        return "";
    }
    Letters letters;
    std::vector<DrawnLane> lanes;
    std::size_t width = 0;
    for (const Bar& bar : timeline) {
        const auto known = std::ranges::find(lanes, bar.lane, &DrawnLane::name);
        DrawnLane& lane = known != lanes.end() ? *known : lanes.emplace_back(DrawnLane{bar.lane});
        width = std::max(width, bar.lane.size());
        const double from = std::max(bar.start_ms, 0.0) / end_ms * timeline_columns;
        const double to = bar.end_ms / end_ms * timeline_columns;
        for (auto column = static_cast<std::size_t>(from);
             column < timeline_columns && static_cast<double>(column) < to; ++column) {
            lane.covered[column][letters.of(bar.label)] +=
                std::min<double>(to, column + 1) - std::max<double>(from, column);
        }
    }
    std::string text;
    for (std::size_t index = 0; index < std::min(lanes.size(), most_lanes_drawn); ++index) {
        text += fmt::format("  {:{}} |", lanes[index].name, width);
        for (const std::map<char, double>& covered : lanes[index].covered) {
            const auto most = std::ranges::max_element(covered, {}, [](const auto& entry) { return entry.second; });
            text += most == covered.end() ? ' ' : most->first;
        }
        text += "|\n";
    }
    if (lanes.size() > most_lanes_drawn) {
        text += fmt::format("  and {} more, which --trace shows\n", lanes.size() - most_lanes_drawn);
    }
    return text +
           fmt::format("  {:{}} 0{:>{}}\n  {}\n", "", width, format_time(end_ms), timeline_columns + 1, letters.key());
}

Json timeline_json(const Timeline& timeline) {
    Json bars = Json::array();
    for (const Bar& bar : timeline) {
        bars.push_back({{"lane", bar.lane}, {"label", bar.label}, {"start_ms", bar.start_ms}, {"end_ms", bar.end_ms}});
    }
    return bars;
}

TraceFile::TraceFile(const std::string& path) {
    if (!path.empty()) {
        writer_.emplace(path);
    }
}

void TraceFile::add(const std::string& title, const Timeline& timeline) {
    const auto to_ns = [](double ms) { return static_cast<std::uint64_t>(std::llround(std::max(ms, 0.0) * 1e6)); };
    for (std::size_t index = 0; writer_ && index < timeline.size(); ++index) {
        const Bar& bar = timeline[index];
        writer_->add(writer_->track(title, bar.lane), PerfettoWriter::label(bar.label), to_ns(bar.start_ms),
                     to_ns(std::max(bar.start_ms, bar.end_ms)));
    }
}

void TraceFile::finish() {
    if (writer_) {
        writer_->finish();
    }
}

} // namespace gputune
