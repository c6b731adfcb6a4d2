#pragma once

#include <filesystem>
#include <string_view>

namespace gputune {

/// cache_directory(name), without the entries that nobody has changed or touched for a week.
std::filesystem::path swept_cache_directory(std::string_view name);

} // namespace gputune
