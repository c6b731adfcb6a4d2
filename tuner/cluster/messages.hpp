#pragma once

// All that rank 0 and a measuring rank say to each other. A worker's own requests and replies travel inside, unchanged.

#include "profiler/protocol/messages.hpp"
#include "profiler/replay/replay.hpp"

namespace gputune::cluster {

/// A rank's first message, sent at once. Its version comes first, so that any other version can read that much.
struct Hello {
    std::string version;
    std::string host;
    std::string job; ///< As its command line spells it.
};

/// A rank's device is open. In a replay it has none.
struct DeviceOffer {
    DeviceInfo device;
    std::size_t compilers = 1;
    std::string unit;      ///< Which GPU or core it is, in the whole cluster.
    std::string toolchain; ///< Ranks that agree in this can use each other's machine code.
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

/// From rank 0, the job is over. From another, it is that rank's last message, and says why if it was not asked to go.
struct Shutdown {
    std::string reason;
};

using Message = std::variant<Hello, DeviceOffer, KeepAlive, Question, Response, Cancel, Shutdown>;

Packet encode_message(const Message& message);
Message decode_message(const Packet& packet);

Hello hello_from_here(std::string job);

} // namespace gputune::cluster
