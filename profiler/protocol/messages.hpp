#pragma once

// The messages between a parent and a worker. Each is a plain aggregate, encoded field by field.

#include "profiler/base/error.hpp"
#include "profiler/device/device.hpp"
#include "profiler/device/sampling.hpp"
#include "profiler/device/variant.hpp"
#include "profiler/protocol/scheduling.hpp"

#include <map>

namespace gputune {

/// A worker's first request makes it a device or a compiler. The answers are DeviceInfo and Ready.
struct OpenDevice {
    std::string spec;
};
struct OpenCompiler {
    std::string architecture;
};
struct Ready {};
struct ListDevices {
    using Answer = std::vector<std::string>;
};

struct Measurement {
    std::vector<double> samples_ms; ///< The steps' times added up.
    std::vector<double> step_ms;    ///< The median of each step.
    int launches = 0;
    std::vector<Blob> outputs;       ///< If asked for: each buffer after the first launch.
    std::vector<OutputCheck> checks; ///< If it was verified.
};

/// A variant whose outputs are the expected values for another variant.
struct Reference {
    Variant variant;
    std::string name; ///< For messages: "the default configuration".
};

struct MeasureRequest {
    using Answer = Measurement;
    Variant variant;
    /// These cover outputs with no `expected`. A buffer is compared with the first reference, and a variable with the
    /// first reference that changes it, or else the last. With no references, outputs are checked only for NaN, stray
    /// writes and uninitialised reads.
    std::vector<Reference> references;
    Sampling sampling; ///< With `max_samples` 0, nothing is timed.
    bool verify = true;
    bool return_outputs = false;
    /// Times upload, kernel and download together, in chunks. It needs a sliced build of a job of one launch.
    std::optional<Streaming> streaming;
    int draw = 0;                  ///< Which draw of the random fills this is.
    bool last_use_of_data = false; ///< The worker frees the data afterwards.
};

/// Measures the rounding error in the outputs of `variant`, by running it on slightly perturbed inputs.
struct RoundingRequest {
    using Answer = std::map<std::string, Rounding>; ///< Keyed by output name.
    Variant variant;
    std::vector<Reference> references; ///< As for a MeasureRequest.
};

/// Launches a variant built with Instrumentation::counting once. The answer has an entry for each step.
struct CountRequest {
    using Answer = std::vector<WorkCount>;
    Variant variant;
};

/// Reads the hardware counters of each step. Every pass sees the same data as a timed run.
struct CountersRequest {
    using Answer = std::vector<CounterReading>;
    Variant variant;
    std::vector<std::size_t> steps = {0}; ///< Which launches to read. The answer has an entry for each.
};

/// Sent any number of times before an answer, so that the parent knows how long to wait and which variant is running.
struct Heartbeat {
    int kernels = 0;                      ///< How many launch timeouts the next message may take; 0 while nothing runs.
    double expected_ms = 0;               ///< Added to those timeouts.
    std::optional<std::size_t> reference; ///< Which of the request's references is running, if one is.
    int launches = 0;                     ///< The running total, including these launches.
};

/// The answer when the user's kernel is at fault.
struct Fault {
    Status status = Status::crash;
    std::string reason;
    Cause cause = Cause::configuration;
    /// Which of the request's references failed. Such a fault says nothing of the configuration that was asked for.
    std::optional<std::size_t> reference;
    int launches = 0;
    bool may_be_rounding = false; ///< See KernelFailure::may_be_rounding.
};

/// The answer when the job or the machine is at fault. The parent throws it as an Error.
struct Refusal {
    ExitCode code = ExitCode::system;
    std::string message;
};

using Request = std::variant<ListDevices, OpenDevice, OpenCompiler, CompileRequest, MeasureRequest, CountRequest,
                             CountersRequest, StagesRequest, HoldRequest, TurnRequest, PlanRequest, RoundingRequest>;
using Reply = std::variant<Heartbeat, Fault, Refusal, Ready, ListDevices::Answer, DeviceInfo, CompileResult,
                           Measurement, CountRequest::Answer, CountersRequest::Answer, Stages, Held, TurnTimes,
                           PlanTimes, RoundingRequest::Answer>;

/// A message as it travels. Blobs go beside the bytes, so that a transport can share them or send each only once.
struct Packet {
    std::string bytes;
    std::vector<Blob> blobs;
};

Packet encode(const Request& request);
Packet encode(const Reply& reply);
/// These throw SystemError for a packet that is damaged.
Request decode_request(const Packet& packet);
Reply decode_reply(const Packet& packet);

} // namespace gputune
