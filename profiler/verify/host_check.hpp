#pragma once

// Verification of results that no one device holds: those merged from several, and those too large for any.

#include "profiler/verify/expected.hpp"

namespace gputune {

/// Compares the host's memory, on every core. Any thread may use it.
Comparer& host_comparer();

/// Of a buffer that has `expected`, for `host_comparer`. `source` is what gave it.
Expected expected_on_host(const Buffer& buffer, const std::string& source);

bool same_bytes(const Blob& one, const Blob& other);

/// Zeroed memory for results. Two runs need not give the same bits, so no recipe can name its contents.
Blob fresh_blob(std::size_t bytes);

} // namespace gputune
