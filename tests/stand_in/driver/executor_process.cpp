#include "tests/stand_in/driver/executor_process.hpp"

#include "profiler/base/process.hpp"
#include "profiler/base/text.hpp"
#include "profiler/protocol/channel.hpp"
#include "profiler/protocol/codec.hpp"
#include "tests/stand_in/driver/refusal.hpp"

#include <csignal>
#include <future>
#include <thread>

namespace gputune::stand_in {
namespace {

Refused fault_for(int exit_status, std::string_view said) {
    switch (exit_status) {
    case 128 + SIGSEGV:
    case 128 + SIGBUS: return {CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered", true};
    case 128 + SIGILL: return {CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped", true};
    case 1: return {CUDA_ERROR_ASSERT, std::string(said), true};
    default:
        return {CUDA_ERROR_UNKNOWN, fmt::format("the stand-in's executor ended with status {}: {}", exit_status, said),
                true};
    }
}

} // namespace

/// A child dies with the thread that started it, and the caller's thread may be short-lived, so it gets its own.
struct ExecutorProcess::Running {
    explicit Running(const Descriptor& device_memory) {
        const Command command{.arguments = {environment_variable("STAND_IN_EXECUTOR").value()},
                              .descriptors = {{STDERR_FILENO, errors.get()},
                                              {executor_channel_number, ends.second.get()},
                                              {device_memory_number, device_memory.get()}}};
        std::packaged_task start([&] { return std::make_unique<Process>(command); });
        std::future<std::unique_ptr<Process>> started = start.get_future();
        parent = std::jthread([start = std::move(start), released = release.get_future()]() mutable {
            start();
            released.wait();
        });
        process = started.get();
        ends.second = {};
    }

    std::pair<Channel, Descriptor> ends = Channel::make_pair();
    Descriptor errors = memory_file();
    std::jthread parent;
    /// Destroying it lets that thread end.
    std::promise<void> release;
    std::unique_ptr<Process> process;
};

bool runs_kernels() {
    return environment_variable("STAND_IN_EXECUTOR").has_value();
}

ExecutorProcess::ExecutorProcess(const Descriptor& device_memory) : device_memory_(device_memory) {}
ExecutorProcess::~ExecutorProcess() = default;

Build ExecutorProcess::build(const BuildRequest& request) {
    return std::get<Build>(ask(request));
}

WorkCount ExecutorProcess::launch(const LaunchRequest& request) {
    return std::get<WorkCount>(ask(request));
}

ExecutorReply ExecutorProcess::ask(const ExecutorRequest& request) {
    if (!running_) {
        running_ = std::make_unique<Running>(device_memory_);
    }
    const Channel& channel = running_->ends.first;
    const std::optional<Packet> packet = channel.send(encode_value(request)) ? channel.receive() : std::nullopt;
    if (!packet) {
        const int status = running_->process->wait();
        throw fault_for(status, trim(read_all(running_->errors)));
    }
    auto reply = decode_value<ExecutorReply>(*packet);
    if (const auto* unsupported = std::get_if<Unsupported>(&reply)) {
        // With this code the kernel costs one trial, as any does that is beyond a device, and the search goes on.
        throw Refused{CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES,
                      fmt::format("the stand-in driver cannot run this kernel: {}", trim(unsupported->reason))};
    }
    return reply;
}

} // namespace gputune::stand_in
