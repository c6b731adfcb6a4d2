#include "profiler/trace/perfetto.hpp"

#include "profiler/base/config_json.hpp"
#include "profiler/base/error.hpp"

#include <fmt/compile.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace gputune {
namespace {

std::string naming_event(std::string_view what, std::size_t group, std::size_t row, const std::string& name) {
    return json_text({{"ph", "M"}, {"name", what}, {"pid", group}, {"tid", row}, {"args", {{"name", name}}}});
}

} // namespace

PerfettoWriter::PerfettoWriter(fs::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
    // A pipe or a device cannot be replaced by a finished file, so it is written directly.
    if (!fs::exists(path_) || fs::is_regular_file(path_)) {
        path_ = fs::weakly_canonical(path_);
        partial_ = fmt::format("{}.{}.partial", path_.string(), ::getpid());
    }
    file_.reset(std::fopen((partial_.empty() ? path_ : partial_).c_str(), "we"));
    if (!file_) {
        throw InputError("cannot write {}: {}", path_.string(), std::strerror(errno));
    }
    pending_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
}

PerfettoWriter::~PerfettoWriter() {
    std::error_code ignored;
    fs::remove(partial_, ignored);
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
        // Perfetto takes a thread with the number of a process for that process's main one.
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
        flush();
    }
}

void PerfettoWriter::flush() {
    if (std::fwrite(pending_.data(), 1, pending_.size(), file_.get()) != pending_.size()) {
        throw_errno("cannot write " + path_.string());
    }
    pending_.clear();
}

void PerfettoWriter::finish() {
    pending_ += "\n]}\n";
    flush();
    if (std::fclose(file_.release()) != 0 || (!partial_.empty() && std::rename(partial_.c_str(), path_.c_str()) != 0)) {
        throw_errno("cannot write " + path_.string());
    }
}

} // namespace gputune
