#pragma once

// All that a parent and a worker say to each other. Every type here is a plain aggregate, and is encoded field by
// field.

#include "profiler/base/error.hpp"
#include "profiler/device/device.hpp"
#include "profiler/device/variant.hpp"
#include "profiler/measure/sampling.hpp"
#include "profiler/protocol/scheduling.hpp"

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
    std::vector<Blob> outputs; ///< If asked for: each buffer after the first launch.
};

struct MeasureRequest {
    using Answer = Measurement;
    Variant variant;
    /// The truth for buffers that have no `expected`. Without one, those are checked only for NaN, stray writes, and
    /// reads of what nothing wrote.
    std::optional<Variant> reference;
    /// Who the reference is, for messages: "the default configuration".
    std::string reference_name;
    Sampling sampling; ///< With `max_samples` 0, nothing is timed.
    bool verify = true;
    bool return_outputs = false;
    /// Times upload, kernel and download together, in chunks. It needs a sliced build of a job of one launch.
    std::optional<Streaming> streaming;
};

/// Launches a variant built with Instrumentation::counting once. The answer has an entry for each step.
struct CountRequest {
    using Answer = std::vector<WorkCount>;
    Variant variant;
};

/// Reads the hardware counters of each step, which sees on every pass what it would see in a timed run.
struct CountersRequest {
    using Answer = std::vector<CounterReading>;
    Variant variant;
    std::vector<std::size_t> steps = {0}; ///< Which launches to read. The answer has an entry for each.
};

/// Sent any number of times before an answer, so that the parent knows how long to wait and whom to blame.
struct Heartbeat {
    int kernels = 0;        ///< How many launch timeouts the next message may take; 0 while nothing runs.
    double expected_ms = 0; ///< On top of those.
    bool of_reference = false;
    int launches = 0; ///< So far, these included.
};

/// The answer when the user's kernel is at fault.
struct Fault {
    Status status = Status::crash;
    std::string reason;
    bool of_reference = false; ///< It says nothing of the configuration that was asked for.
    int launches = 0;
};

/// The answer when the job or the machine is at fault. The parent throws it as an Error.
struct Refusal {
    ExitCode code = ExitCode::system;
    std::string message;
};

using Request = std::variant<ListDevices, OpenDevice, OpenCompiler, CompileRequest, MeasureRequest, CountRequest,
                             CountersRequest, StagesRequest, HoldRequest, TurnRequest, PlanRequest>;
using Reply =
    std::variant<Heartbeat, Fault, Refusal, Ready, ListDevices::Answer, DeviceInfo, CompileResult, Measurement,
                 CountRequest::Answer, CountersRequest::Answer, Stages, Held, TurnTimes, PlanTimes>;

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
