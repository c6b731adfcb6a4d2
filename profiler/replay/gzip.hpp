#pragma once

#include "profiler/base/files.hpp"

namespace gputune {

/// The contents of a file, unpacked if it is gzipped. Throws InputError when it is damaged or unpacks to more than
/// `limit` bytes. The string has `spare` bytes of capacity beyond its size.
std::string read_unpacked(const fs::path& path, std::size_t limit, std::size_t spare);

} // namespace gputune
