#pragma once

// Verification of results that no one device holds: those merged from several, and those too large for any.

#include "profiler/verify/expected.hpp"

namespace gputune {

/// Compares the host's memory, on every core. Thread-safe.
Comparer& host_comparer();

/// The expectation for `host_comparer` of a buffer that has `expected`. `source` names where the values came from.
Expected expected_on_host(const Buffer& buffer, const std::string& source);

bool same_bytes(const Blob& one, const Blob& other);

/// Zeroed memory for results. Two runs need not give the same bits, so no recipe can name its contents.
Blob fresh_blob(std::size_t bytes);

} // namespace gputune
