#include "tuner/cluster/letters.hpp"

#include "profiler/protocol/codec.hpp"

#include <climits>

namespace gputune::cluster {

Packet seal(const Letter& letter) {
    return encode_value(letter);
}

Letter open_letter(const Packet& packet) {
    return decode_value<Letter>(packet);
}

Hello hello_from_here(std::string job) {
    std::array<char, HOST_NAME_MAX + 1> host{};
    ::gethostname(host.data(), HOST_NAME_MAX);
    return {GPUTUNE_VERSION, host.data(), std::move(job)};
}

} // namespace gputune::cluster
