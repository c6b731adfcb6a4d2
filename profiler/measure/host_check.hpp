#pragma once

// Verification of results that no one device holds: those merged from several, and those too large for any.

#include "profiler/device/variant.hpp"

namespace gputune {

/// Why `actual` is not the buffer's `expected`, by the same rules as on a device. `source` is what gave `expected`.
std::optional<std::string> find_mismatch_on_host(const Buffer& buffer, const Blob& actual, const std::string& source);

bool same_bytes(const Blob& one, const Blob& other);

/// Zeroed memory for results. Two runs need not give the same bits, so no recipe can name its contents.
Blob fresh_blob(std::size_t bytes);

} // namespace gputune
