#include "tuner/cluster/messages.hpp"

#include "profiler/protocol/codec.hpp"

#include <climits>

namespace gputune::cluster {

Packet encode_message(const Message& message) {
    return encode_value(message);
}

Message decode_message(const Packet& packet) {
    return decode_value<Message>(packet);
}

Hello hello_from_here(std::string job) {
    std::array<char, HOST_NAME_MAX + 1> host{};
    ::gethostname(host.data(), HOST_NAME_MAX);
    return {GPUTUNE_VERSION, host.data(), std::move(job)};
}

} // namespace gputune::cluster
