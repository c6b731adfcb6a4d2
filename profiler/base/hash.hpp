#pragma once

#include <string>
#include <string_view>

namespace gputune {

/// An XXH3 hash as 32 hexadecimal digits. It is not cryptographic.
using Hash = std::string;

Hash hash_bytes(std::string_view bytes);

/// Hashes a sequence of parts, such that ("ab", "c") differs from ("a", "bc").
class Hasher {
public:
    Hasher& add(std::string_view part);
    [[nodiscard]] Hash finish() const { return hash_bytes(digests_); }

private:
    std::string digests_;
};

} // namespace gputune
