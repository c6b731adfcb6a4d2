#pragma once

// Finds the project modules that a Python script uses. Scanning its text works before it runs, as a fingerprint
// requires. Running it also reveals modules found through sys.path or by a computed name.

#include "profiler/base/files.hpp"

#include <map>
#include <vector>

namespace gputune {

/// The files that the import statements of `script` may mean, whether they exist or not. `top` is the folder of the
/// script that Python was started with, where absolute imports begin.
std::vector<fs::path> imported_files(std::string_view script, const fs::path& folder, const fs::path& top);

/// Environment variables that make Python compile the project's modules into `bytecode`, a new folder. This also avoids
/// stale bytecode, which Python trusts after an edit that keeps a file's size and mtime second. The bytecode of the
/// standard library and installed packages is linked from the cache, since compiling it takes seconds.
std::map<std::string, std::string> bytecode_environment(const fs::path& bytecode);
/// Gives the project's modules that were compiled there, and moves the bytecode of new libraries to the cache.
std::vector<fs::path> collect_compiled_modules(const fs::path& bytecode);

} // namespace gputune
