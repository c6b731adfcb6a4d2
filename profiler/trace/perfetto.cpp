#include "profiler/trace/perfetto.hpp"

#include "profiler/base/config.hpp"
#include "profiler/base/error.hpp"

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace gputune {
namespace {

std::string naming_event(std::string_view what, std::size_t group, std::size_t row, const std::string& name) {
    return json_text({{"ph", "M"}, {"name", what}, {"pid", group}, {"tid", row}, {"args", {{"name", name}}}});
}

} // namespace

PerfettoWriter::PerfettoWriter(const fs::path& path) try
    : file_(path), pending_(R"({"displayTimeUnit":"ns","traceEvents":[)") {
} catch (const SystemError& error) {
    throw InputError("{}", error.what());
}

std::size_t PerfettoWriter::track(const std::string& group, const std::string& name) {
    const auto [named, new_group] = groups_.emplace(group, groups_.size() + 1);
    if (new_group) {
        pending_ += (groups_.size() == 1 ? "\n" : ",\n") + naming_event("process_name", named->second, 0, group);
    }
    const auto [track, new_track] = track_numbers_.emplace(std::pair(named->second, name), tracks_.size());
    if (new_track) {
        tracks_.push_back({.group = named->second, .name = name});
    }
    return track->second;
}

PerfettoWriter::Label PerfettoWriter::label(std::string_view name, const std::map<std::string, std::string>& details) {
    std::string json = fmt::format(R"("name":{},"args":{})", json_text(name), json_text(Json(details)));
    json.pop_back();
    return {json};
}

void PerfettoWriter::add(std::size_t track, const Label& label, std::uint64_t start_ns, std::uint64_t end_ns,
                         std::string_view detail) {
    Track& chosen = tracks_.at(track);
    auto row = std::ranges::find_if(chosen.rows, [&](const Row& other) { return other.end_ns <= start_ns; });
    if (row == chosen.rows.end()) {
        // Perfetto treats a thread whose id equals a process id as that process's main thread.
        constexpr std::size_t first_row = 100000;
        row = chosen.rows.insert(row, {.id = first_row + rows_++});
        pending_ += ",\n" + naming_event("thread_name", chosen.group, row->id, chosen.name);
    }
    row->end_ns = end_ns;
    const std::uint64_t length = end_ns - start_ns;
    fmt::format_to(std::back_inserter(pending_),
                   FMT_COMPILE(",\n{{\"ph\":\"X\",\"pid\":{},\"tid\":{},\"ts\":{}.{:03},\"dur\":{}.{:03},"),
                   chosen.group, row->id, start_ns / 1000, start_ns % 1000, length / 1000, length % 1000);
    pending_ += label.json;
    if (!detail.empty()) {
        pending_.append(label.json.ends_with('{') ? "" : ",").append(R"("detail":")").append(detail) += '"';
    }
    pending_ += "}}";
    if (pending_.size() > 1U << 20U) {
        file_.append(pending_);
        pending_.clear();
    }
}

void PerfettoWriter::finish() {
    file_.append(pending_ + "\n]}\n");
    file_.finish();
}

} // namespace gputune
