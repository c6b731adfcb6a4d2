#include "profiler/trace/trace_writer.hpp"

#include "profiler/base/descriptor.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <cstdlib>

namespace gputune::trace {
namespace {

template <class Plain>
std::string_view bytes_of(const Plain& value) {
    static_assert(std::has_unique_object_representations_v<Plain>);
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

} // namespace

Writer::Writer(const std::string& folder, const std::string& process)
    : path_(folder + "/" + std::to_string(::getpid()) + ".XXXXXX") {
    if (!Descriptor(::mkostemp(path_.data(), O_CLOEXEC))) {
        path_.clear();
    }
    add(Tag::process, process);
}

std::uint32_t Writer::operation(const Operation& operation, std::string_view name) {
    const std::lock_guard lock(mutex_);
    key_.assign(bytes_of(operation)).append(name);
    const auto [entry, is_new] = operations_.try_emplace(key_, operations_.size());
    if (is_new) {
        append(Tag::operation, bytes_of(operation), name);
    }
    return entry->second;
}

void Writer::add(const Device& device, std::string_view name) {
    append(Tag::device, bytes_of(device), name);
}

void Writer::add(std::vector<Event> events) {
    if (!events.empty()) {
        std::ranges::sort(events, {}, &Event::start_ns);
        append(Tag::events, {reinterpret_cast<const char*>(events.data()), events.size() * sizeof(Event)}, {});
    }
}

void Writer::add(const Replay& replay, std::string_view metrics) {
    append(Tag::replay, bytes_of(replay), metrics);
}

void Writer::add(Tag tag, std::string_view text) {
    append(tag, {}, text);
}

void Writer::append(Tag tag, std::string_view fixed, std::string_view text) {
    const std::lock_guard lock(mutex_);
    const Header header{tag, static_cast<std::uint32_t>(fixed.size() + text.size())};
    const auto part = [](std::string_view bytes) { return iovec{const_cast<char*>(bytes.data()), bytes.size()}; };
    const std::array parts = {part(bytes_of(header)), part(fixed), part(text)};
    // Opened for each record: a program may close descriptors that it does not know, and reuse their numbers.
    const Descriptor file(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (::writev(file.get(), parts.data(), parts.size()) != static_cast<ssize_t>(sizeof header + header.size)) {
        path_.clear();
    }
}

} // namespace gputune::trace
