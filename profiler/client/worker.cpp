#include "profiler/client/worker.hpp"

#include "profiler/base/statistics.hpp"
#include "profiler/base/text.hpp"

#include <fcntl.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <future>

namespace gputune {

fs::path worker_program(const std::string& kind) {
    return install_prefix() / "libexec/gputune" / ("gputune-worker-" + kind);
}

void Worker::spawn() {
    if (running_) {
        return;
    }
    const fs::path program = worker_program(setup_.kind);
    if (!fs::exists(program)) {
        throw SystemError(
            "this gputune was built without its {} device ({} is missing): install {}, and build it again", setup_.kind,
            program.string(), setup_.kind == "cpu" ? "LLVM 19 and clang 19" : "the CUDA toolkit");
    }
    auto [ours, theirs] = Channel::make_pair();
    Descriptor messages = memory_file();
    // A kernel's printf would be repeated for every launch, and must never reach --json output.
    const bool show_output = environment_variable("GPUTUNE_PRINTF").has_value();
    const Descriptor nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
    // Edits to a header found only through CPATH would not invalidate cached results.
    const Command command({.arguments = {program},
                           .environment = {{"TMPDIR", setup_.scratch}, {"CPATH", ""}, {"CPLUS_INCLUDE_PATH", ""}},
                           .descriptors = {{STDIN_FILENO, nothing.get()},
                                           {STDOUT_FILENO, show_output ? STDERR_FILENO : nothing.get()},
                                           {STDERR_FILENO, messages.get()},
                                           {worker_channel_number, theirs.get()}}});
    // A child dies with the thread that started it, and pool threads are short-lived, so each gets a dedicated thread.
    std::packaged_task launch([&] { return std::make_unique<Process>(command); });
    std::future<std::unique_ptr<Process>> process = launch.get_future();
    std::jthread keeper([launch = std::move(launch)](const std::stop_token& stop) mutable {
        launch();
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait(lock, stop, [] { return false; });
    });
    process.wait();
    // If the worker has already died, `await` reports why.
    static_cast<void>(ours.send(encode(setup_.greeting)));
    running_.emplace(Running{std::move(ours), std::move(messages), std::move(keeper), process.get()});
}

const Reply& Worker::start(const std::stop_token& stop) {
    // An idle worker sends nothing, so a readable channel means that the worker has closed it.
    if (running_ && running_->introduction && running_->channel.wait(0)) {
        running_.reset();
    }
    spawn();
    if (!running_->introduction) {
        Reply reply = await(stop);
        if (const auto* fault = std::get_if<Fault>(&reply)) {
            throw SystemError("the {} worker did not start: {}", setup_.kind, fault->reason);
        }
        running_->introduction = std::move(reply);
    }
    return *running_->introduction;
}

Reply Worker::call(const Request& request, const std::stop_token& stop) {
    start(stop);
    static_cast<void>(running_->channel.send(encode(request)));
    return await(stop);
}

std::string Worker::cause_of_death() {
    constexpr int first_signal_status = 128;
    // A worker that is already exiting keeps its status. One that only sent a corrupt message would never exit.
    running_->process->send_signal(SIGKILL);
    const int status = running_->process->wait();
    const std::string said = read_all(running_->messages);
    std::vector<std::string_view> lines = split_lines(trim(said));
    if (!lines.empty()) {
        return std::string(lines.back());
    }
    return status > first_signal_status ? fmt::format("the worker died: {}", ::strsignal(status - first_signal_status))
                                        : fmt::format("the worker exited with code {}", status);
}

Reply Worker::await(const std::stop_token& stop) {
    constexpr int poll_ms = 10;
    Heartbeat last;
    Stopwatch silence;
    const auto lose = [&](Status status, std::string reason, Cause cause) {
        running_.reset();
        check_interrupt();
        return Fault{status, std::move(reason), cause, last.reference, last.launches};
    };
    while (true) {
        if (interrupted() || stop.stop_requested()) {
            running_.reset();
            throw Interrupted("interrupted");
        }
        const double allowed_ms =
            last.kernels > 0 ? last.kernels * setup_.launch_timeout_ms + last.expected_ms : setup_.other_timeout_ms;
        if (!running_->channel.wait(poll_ms)) {
            if (silence.elapsed_ms() <= allowed_ms) {
                continue;
            }
            if (last.kernels == 0) {
                return lose(Status::timeout, "the worker did not answer within " + format_time(allowed_ms),
                            Cause::toolchain);
            }
            return lose(
                Status::timeout,
                fmt::format("a launch did not end within {} (see --timeout)", format_time(setup_.launch_timeout_ms)),
                Cause::launch_timeout);
        }
        std::optional<Packet> packet;
        try {
            packet = running_->channel.receive();
        } catch (const SystemError&) {
            running_.reset();
            throw;
        }
        if (!packet) {
            return lose(Status::crash, cause_of_death(), Cause::configuration);
        }
        std::ranges::transform(packet->blobs, packet->blobs.begin(), &Blob::pooled_if_needed);
        Reply reply = decode_reply(*packet);
        if (const auto* heartbeat = std::get_if<Heartbeat>(&reply)) {
            last = *heartbeat;
            silence = {};
            continue;
        }
        if (const auto* refusal = std::get_if<Refusal>(&reply)) {
            running_.reset();
            throw Error(refusal->code, refusal->message);
        }
        if (const auto* fault = std::get_if<Fault>(&reply); fault != nullptr && fault->status == Status::crash) {
            running_.reset();
        }
        return reply;
    }
}

} // namespace gputune
