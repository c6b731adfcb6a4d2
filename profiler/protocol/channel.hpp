#pragma once

#include "profiler/base/descriptor.hpp"
#include "profiler/protocol/messages.hpp"

namespace gputune {

/// The descriptor on which a worker finds its end of the channel.
constexpr int worker_channel_number = 3;

/// One end of a socket between two processes of one machine. Blobs cross it as descriptors.
class Channel {
public:
    explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
    static std::pair<Channel, Descriptor> make_pair();

    /// False when the other end has gone.
    [[nodiscard]] bool send(const Packet& packet) const;
    /// Nothing if the peer has gone. Throws SystemError if descriptors run out, which leaves the channel unusable.
    [[nodiscard]] std::optional<Packet> receive() const;
    /// Whether the channel becomes readable, or closes, within `ms`.
    [[nodiscard]] bool wait(int ms) const;

private:
    Descriptor socket_;
};

} // namespace gputune
