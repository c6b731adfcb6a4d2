#include "profiler/protocol/messages.hpp"

#include "profiler/protocol/codec.hpp"

namespace gputune {

Packet encode(const Request& request) {
    return encode_value(request);
}

Packet encode(const Reply& reply) {
    return encode_value(reply);
}

Request decode_request(const Packet& packet) {
    return decode_value<Request>(packet);
}

Reply decode_reply(const Packet& packet) {
    return decode_value<Reply>(packet);
}

} // namespace gputune
