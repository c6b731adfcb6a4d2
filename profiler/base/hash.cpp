#include "profiler/base/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace gputune {

Hash hash_bytes(std::string_view bytes) {
    const XXH128_hash_t digest = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

Hasher& Hasher::add(std::string_view part) {
    digests_ += hash_bytes(part);
    return *this;
}

} // namespace gputune
