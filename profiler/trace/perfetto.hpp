#pragma once

#include "profiler/base/files.hpp"

#include <map>
#include <vector>

namespace gputune {

/// Writes a timeline that ui.perfetto.dev opens, in the Trace Event format, without holding it in memory.
class PerfettoWriter {
public:
    /// The text that a slice displays. It is built once for all the slices that share it.
    struct Label {
        std::string json;
    };

    /// Throws InputError at once if the file cannot be written. An existing one stays until `finish`.
    explicit PerfettoWriter(const fs::path& path);

    /// A row of the timeline, such as a stream, in a group of rows, such as a device. Equal names give the same row.
    std::size_t track(const std::string& group, const std::string& name);
    static Label label(std::string_view name, const std::map<std::string, std::string>& details = {});
    /// A slice that starts before the last one on its track has ended goes to a further row of the same name.
    /// `detail` is shown with the label's, and must need no escaping in JSON.
    void add(std::size_t track, const Label& label, std::uint64_t start_ns, std::uint64_t end_ns,
             std::string_view detail = {});
    void finish();

private:
    struct Row {
        std::size_t id = 0;
        std::uint64_t end_ns = 0;
    };
    struct Track {
        std::size_t group = 0;
        std::string name;
        std::vector<Row> rows;
    };

    DraftFile file_;
    std::string pending_;
    std::map<std::string, std::size_t> groups_;
    std::map<std::pair<std::size_t, std::string>, std::size_t> track_numbers_;
    std::vector<Track> tracks_;
    std::size_t rows_ = 0;
};

} // namespace gputune
