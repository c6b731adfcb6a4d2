#pragma once

#include "profiler/protocol/messages.hpp"

#include <stop_token>

namespace gputune {

/// One device with the compilers that feed it, on this machine or another. Calls block, may come from several threads,
/// and throw Interrupted after Ctrl-C or when `stop` is requested. A worker that dies is replaced by the next call.
class Executor {
public:
    virtual ~Executor() = default;
    [[nodiscard]] virtual const DeviceInfo& info() const = 0;
    /// How many compiles are worth running at once.
    [[nodiscard]] virtual std::size_t compilers() const = 0;
    virtual CompileResult compile(const CompileRequest& request, const std::stop_token& stop) = 0;
    /// Returns the request's answer, or a Fault after a crash or a launch timeout, for example.
    virtual Reply run(const Request& request, const std::stop_token& stop) = 0;
};

/// Thrown by an Executor that is permanently unavailable. Its work can go to other executors.
class ExecutorLost : public Error {
public:
    explicit ExecutorLost(const std::string& message) : Error(ExitCode::system, message) {}
};

/// What --device means when it is not given: "cuda:0" if the machine has an NVIDIA driver, working or not; else "cpu".
std::string default_device();

/// The line that a command starts with: the device, and why it is the CPU if the user did not choose that.
std::string device_headline(const DeviceInfo& device, bool chosen);

/// Starts the workers of a device on this machine: "cuda:N", "cpu", "cpu:N", or nothing for the default.
/// `sharers` executors divide the cores among their compilers.
std::unique_ptr<Executor> open_executor(const std::string& spec, double launch_timeout_ms, std::size_t sharers = 1);

/// The canonical spelling of a device spec. Throws InputError if the spec is invalid.
std::string checked_device_spec(const std::string& spec);

/// Compilers for an architecture such as "sm_90", with no device to run anything.
std::unique_ptr<Executor> open_compile_only_executor(const std::string& architecture);

/// "cuda:0" and so on, for each GPU that the driver shows. Throws SystemError if the driver is broken.
std::vector<std::string> list_gpus();
/// The UUIDs of the same GPUs, which identify them even if a scheduler has renumbered them.
std::vector<std::string> list_gpu_uuids();

/// Compiles each program of the variant, and checks its arguments (InputError) and limits.
/// Returns why it cannot run, if it cannot. Adds the time spent compiling to `compile_ms`.
std::optional<Fault> compile_variant(Executor& executor, Variant& variant, double* compile_ms = nullptr,
                                     const std::stop_token& stop = {});

/// Returns the reply, or throws its Fault as a NegativeAnswer.
Reply answer_or_throw(Reply reply);
template <class Question>
typename Question::Answer ask(Executor& executor, Question question) {
    return std::get<typename Question::Answer>(answer_or_throw(executor.run(std::move(question), {})));
}

} // namespace gputune
