#pragma once

// The messages between rank 0 and a measuring rank. They carry a worker's requests and replies unchanged.

#include "profiler/protocol/messages.hpp"
#include "profiler/replay/replay.hpp"

namespace gputune::cluster {

/// A rank's first message, sent at once. Its version comes first, so that any other version can read that much.
struct Hello {
    std::string version;
    std::string host;
    std::string job; ///< As given on its command line.
};

/// Sent when a rank has opened its device. In a replay there is no device.
struct DeviceOffer {
    DeviceInfo device;
    std::size_t compilers = 1;
    std::string unit;      ///< Identifies the GPU or core within the cluster.
    std::string toolchain; ///< Ranks with the same toolchain can share machine code.
};

struct KeepAlive {};

struct PlayRequest {
    RecordedRow row;
    std::size_t launched = 0;
    Sampling sampling;
};

struct Question {
    std::uint64_t id = 0;
    std::variant<Packet, PlayRequest> request; ///< A packet holds a Request.
};

struct Response {
    std::uint64_t id = 0;
    std::variant<Packet, Played, Refusal> reply; ///< A packet holds a Reply.
};

struct Cancel {
    std::uint64_t id = 0;
};

/// From rank 0, this ends the job. From another rank, it is the last message, with a reason if it was not requested.
struct Shutdown {
    std::string reason;
};

using Message = std::variant<Hello, DeviceOffer, KeepAlive, Question, Response, Cancel, Shutdown>;

Packet encode_message(const Message& message);
Message decode_message(const Packet& packet);

Hello hello_from_here(std::string job);

} // namespace gputune::cluster
