#include "profiler/job/data/prepare_run.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <thread>

namespace gputune {
namespace {

/// Returns an empty descriptor if the lock cannot be taken.
Descriptor locked(const fs::path& folder, int how) {
    Descriptor file(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return file && ::flock(file.get(), how) == 0 ? std::move(file) : Descriptor();
}

/// Does not reap the process, so that its pid stays valid as its process group's id.
bool has_ended(const Process& process) {
    siginfo_t info{};
    return ::waitid(P_PID, static_cast<id_t>(process.id()), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

std::string last_line_of(std::string_view output) {
    constexpr std::size_t longest = 100;
    output = trim(output);
    std::string line(output.substr(output.find_last_of("\r\n") + 1, longest));
    std::erase_if(line, [](unsigned char letter) { return std::iscntrl(letter) != 0; });
    return line;
}

bool is_draft(const fs::path& folder) {
    return folder.filename().string().starts_with("gputune-");
}

std::uintmax_t bytes_under(const fs::path& folder) {
    std::uintmax_t bytes = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, error); entry != end(entry); entry.increment(error)) {
        const std::uintmax_t size = entry->is_symlink(error) ? 0 : entry->file_size(error);
        bytes += error ? 0 : size;
    }
    return bytes;
}

/// False if the time runs out.
bool watch(const Process& script, const Descriptor& output, const std::string& title, double timeout_ms) {
    using namespace std::chrono_literals;
    const auto start = std::chrono::steady_clock::now();
    for (auto next_report = 2s; !interrupted() && !has_ended(script); std::this_thread::sleep_for(10ms)) {
        const auto passed = std::chrono::steady_clock::now() - start;
        if (passed > std::chrono::duration<double, std::milli>(timeout_ms)) {
            return false;
        }
        if (passed >= next_report) {
            const auto seconds = std::chrono::floor<std::chrono::seconds>(passed);
            const std::string line = last_line_of(read_all(output));
            fmt::print(stderr, "'prepare' ({}) has run for {} s{}\n", title, seconds.count(),
                       line.empty() ? "" : ": " + line);
            next_report = seconds + std::clamp(seconds, 8s, 60s);
        }
    }
    return true;
}

} // namespace

DraftFolder::DraftFolder(const fs::path& parent, void (*salvage)(const fs::path&)) {
    // Keeps others from sweeping up the new folder before it is locked.
    const Descriptor turn = locked(parent, LOCK_EX);
    for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
        if (is_draft(entry) && locked(entry.path(), LOCK_EX | LOCK_NB)) {
            if (salvage != nullptr) {
                salvage(entry.path());
            }
            std::error_code for_next_time;
            fs::remove_all(entry.path(), for_next_time);
        }
    }
    in_use_ = locked(folder_.emplace(parent).path(), LOCK_EX);
}

void DraftFolder::keep_as(const fs::path& folder, const std::function<bool()>& wanted) const {
    const DraftFolder bin(folder.parent_path());
    const Descriptor turn = locked(folder.parent_path(), LOCK_EX);
    if (wanted()) {
        std::error_code error;
        fs::rename(folder, bin.path() / "old", error);
        fs::rename(path(), folder, error);
        if (error) {
            throw SystemError("cannot keep the files of 'prepare' as {}: {}", folder.string(), error.message());
        }
    }
}

Descriptor hold_prepared(const fs::path& folder) {
    Descriptor held = locked(folder, LOCK_SH);
    std::error_code absent;
    fs::last_write_time(folder, fs::file_time_type::clock::now(), absent);
    return held;
}

void prune_prepared(const fs::path& parent, std::uintmax_t most_bytes) {
    std::error_code removed_meanwhile;
    std::vector<std::pair<fs::file_time_type, fs::path>> folders;
    for (const fs::directory_entry& entry : fs::directory_iterator(parent)) {
        if (!is_draft(entry)) {
            folders.emplace_back(entry.last_write_time(removed_meanwhile), entry);
        }
    }
    std::ranges::sort(folders, std::greater<>());
    // Move the folder into a draft before deleting it, so that a kill cannot leave it partly deleted.
    const DraftFolder bin(parent);
    std::uintmax_t total = 0;
    for (const auto& [used, folder] : folders) {
        total += bytes_under(folder);
        if (total <= most_bytes || folder == folders.front().second) {
            continue;
        }
        if (const Descriptor unused = locked(folder, LOCK_EX | LOCK_NB)) {
            fs::rename(folder, bin.path() / folder.filename(), removed_meanwhile);
        }
    }
}

ScriptEnd run_prepare_script(Command command, const std::string& title, double timeout_ms) {
    check_interrupt();
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
        throw_errno("cannot create a pipe");
    }
    const Descriptor theirs(ends[0]);
    const Descriptor ours(ends[1]);
    const Descriptor nothing = memory_file();
    const Descriptor output = memory_file();
    // Concurrent writers overwrite each other's output unless they append.
    ::fcntl(output.get(), F_SETFL, O_APPEND);
    command.descriptors = {{0, nothing.get()}, {1, output.get()}, {2, output.get()}, {3, theirs.get()}};
    command.environment.emplace("PYTHONUNBUFFERED", "1");
    // The script gets a process group of its own, with a watcher in it that kills the group when our end of the pipe
    // closes, as it does even at SIGKILL. The shell passes the script's words on without reading them.
    command.arguments.insert(
        command.arguments.begin(),
        {"setsid", "sh", "-c", R"(( (read -r _ <&3; kill -KILL 0) & ); exec "$@" 3<&-)", "prepare"});

    Process script(command);
    const bool in_time = watch(script, output, title, timeout_ms);
    ::kill(-script.id(), SIGKILL);
    // An interrupt may come before the script has made its group.
    script.send_signal(SIGKILL);
    return {in_time ? std::optional(script.wait()) : std::nullopt, read_all(output)};
}

} // namespace gputune
