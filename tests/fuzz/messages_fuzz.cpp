// Any bytes are refused, or give a message that survives another trip.

#include "profiler/protocol/messages.hpp"

#include <cstdlib>

using namespace gputune;

namespace {

template <class Decode>
void check_trip(const Packet& packet, Decode decode) {
    Packet again;
    try {
        again = encode(decode(packet));
    } catch (const SystemError&) {
        return;
    }
    if (encode(decode(again)).bytes != again.bytes) {
        std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const std::vector<Blob> blobs(3, Blob("id", 8));
    const Packet packet{{data, size}, blobs};
    check_trip(packet, decode_request);
    check_trip(packet, decode_reply);
    return 0;
}
