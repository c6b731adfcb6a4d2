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
    /// Nothing when the other end has gone. Throws SystemError when descriptors run out, after which it is of no use.
    [[nodiscard]] std::optional<Packet> receive() const;
    /// Whether `receive` has something to say within the time.
    [[nodiscard]] bool wait(int ms) const;

private:
    Descriptor socket_;
};

} // namespace gputune
