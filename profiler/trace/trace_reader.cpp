#include "profiler/trace/trace_reader.hpp"

#include "profiler/base/descriptor.hpp"
#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include <queue>

namespace gputune::trace {
namespace {

Descriptor open_trace(const fs::path& path) {
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        throw_errno("cannot read " + path.string());
    }
    return file;
}

bool read_at(const Descriptor& file, std::uint64_t offset, void* to, std::size_t bytes) {
    return ::pread(file.get(), to, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
}

/// Moves a struct off the front of a record.
template <class Plain>
bool take_struct(std::string_view& record, Plain& value) {
    if (record.size() < sizeof value) {
        return false;
    }
    record.copy(reinterpret_cast<char*>(&value), sizeof value);
    record.remove_prefix(sizeof value);
    return true;
}

CounterReading parse_metrics(std::string_view text) {
    CounterReading counters;
    for (const std::string_view line : split_lines(text)) {
        const std::size_t space = std::min(line.size(), line.find(' '));
        const std::string_view number = trim(line.substr(space));
        double value = NAN;
        std::from_chars(number.data(), number.data() + number.size(), value);
        if (std::isfinite(value)) {
            counters.values.emplace(line.substr(0, space), value);
        }
    }
    return counters;
}

/// False for a damaged record.
bool take_record(ProcessTrace& process, Tag tag, std::string_view record) {
    switch (tag) {
    case Tag::process: process.name = record; return true;
    case Tag::note: process.notes.emplace_back(record); return true;
    case Tag::refusal: process.refusal = record; return true;
    case Tag::finished: process.finished = true; return true;
    case Tag::device:
        if (Device device; take_struct(record, device)) {
            process.devices[device.number] = {device, std::string(record)};
            return true;
        }
        return false;
    case Tag::operation:
        if (Operation operation; take_struct(record, operation) && operation.activity <= Activity::fill) {
            process.operations.push_back({operation, std::string(record)});
            return true;
        }
        return false;
    case Tag::replay:
        if (Replay replay; take_struct(record, replay) && replay.operation < process.operations.size() &&
                           process.operations[replay.operation].activity == Activity::kernel) {
            process.replays.push_back({replay, parse_metrics(record)});
            return true;
        }
        return false;
    default: return false;
    }
}

ProcessTrace read_process(const fs::path& path) {
    ProcessTrace process{.path = path};
    const Descriptor file = open_trace(path);
    const std::uint64_t size = fs::file_size(path);
    Header header;
    for (std::uint64_t at = 0; read_at(file, at, &header, sizeof header); at += header.size) {
        at += sizeof header;
        if (at + header.size > size) {
            break;
        }
        if (Event first; header.tag == Tag::events && header.size >= sizeof first) {
            read_at(file, at, &first, sizeof first);
            process.runs.push_back({first.start_ns, at, header.size / sizeof first});
            continue;
        }
        std::string record(header.size, '\0');
        if (!read_at(file, at, record.data(), record.size()) || !take_record(process, header.tag, record)) {
            break;
        }
    }
    return process;
}

/// Reads one run, a part at a time.
struct Cursor {
    std::size_t process = 0;
    ProcessTrace::Run unread;
    std::vector<Event> events;
    std::size_t next = 0;

    [[nodiscard]] std::uint64_t start_ns() const {
        return next < events.size() ? events[next].start_ns : unread.first_start_ns;
    }

    bool refill(const fs::path& path) {
        constexpr std::uint64_t events_at_once = 512;
        events.resize(std::min(unread.count, events_at_once));
        next = 0;
        const std::size_t bytes = events.size() * sizeof(Event);
        unread.count -= events.size();
        return bytes > 0 &&
               read_at(open_trace(path), std::exchange(unread.offset, unread.offset + bytes), events.data(), bytes);
    }
};

} // namespace

std::vector<ProcessTrace> read_processes(const fs::path& folder) {
    std::vector<std::pair<long, fs::path>> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
        files.emplace_back(std::strtol(entry.path().filename().c_str(), nullptr, 10), entry.path());
    }
    std::ranges::sort(files);
    std::vector<ProcessTrace> processes;
    processes.reserve(files.size());
    for (const auto& [pid, path] : files) {
        processes.push_back(read_process(path));
    }
    return processes;
}

void for_each_event(const std::vector<ProcessTrace>& processes,
                    const std::function<void(std::size_t, const Event&)>& visit) {
    std::vector<Cursor> cursors;
    using Turn = std::pair<std::uint64_t, std::size_t>;
    std::priority_queue<Turn, std::vector<Turn>, std::greater<>> running;
    for (std::size_t process = 0; process < processes.size(); ++process) {
        for (const ProcessTrace::Run& run : processes[process].runs) {
            cursors.push_back({.process = process, .unread = run});
        }
    }
    std::uint64_t now_ns = 0;
    // A run joins the heap only once the merge reaches its start time, which keeps the heap small.
    std::ranges::sort(cursors, {}, &Cursor::start_ns);
    for (std::size_t waiting = 0; waiting < cursors.size() || !running.empty();) {
        const auto waiting_ns = [&] { return waiting < cursors.size() ? cursors[waiting].start_ns() : UINT64_MAX; };
        std::size_t turn = waiting;
        if (!running.empty() && running.top().first <= waiting_ns()) {
            turn = running.top().second;
            running.pop();
        } else {
            ++waiting;
        }
        Cursor& cursor = cursors[turn];
        const ProcessTrace& process = processes[cursor.process];
        const std::uint64_t rival_ns = std::min(waiting_ns(), running.empty() ? UINT64_MAX : running.top().first);
        bool more = !cursor.events.empty() || cursor.refill(process.path);
        while (more && cursor.start_ns() <= rival_ns) {
            const Event& event = cursor.events[cursor.next];
            if (event.operation < process.operations.size() && now_ns <= event.start_ns &&
                event.start_ns <= event.end_ns) {
                now_ns = event.start_ns;
                visit(cursor.process, event);
            }
            more = ++cursor.next < cursor.events.size() || cursor.refill(process.path);
        }
        if (more) {
            running.emplace(cursor.start_ns(), turn);
        } else {
            cursor = {};
        }
    }
}

} // namespace gputune::trace
