#pragma once

// Which of the project's modules a Python script uses. Reading its text tells before it has run, as a fingerprint
// needs. A run also shows those that it found through sys.path or by a computed name.

#include "profiler/base/files.hpp"

#include <map>
#include <vector>

namespace gputune {

/// The files that the import statements of `script` may mean, whether they exist or not. `top` is the folder of the
/// script that Python was started with, where absolute imports begin.
std::vector<fs::path> imported_files(std::string_view script, const fs::path& folder, const fs::path& top);

/// Variables that make Python compile the project's modules into `bytecode`, a new folder. That also keeps it from old
/// bytecode, which it would trust after an edit that left a file's size and second unchanged. The bytecode of Python's
/// own modules and of installed packages is linked in from the cache, since compiling those takes seconds.
std::map<std::string, std::string> bytecode_environment(const fs::path& bytecode);
/// Gives the project's modules that were compiled there, and moves the bytecode of new libraries to the cache.
std::vector<fs::path> collect_compiled_modules(const fs::path& bytecode);

} // namespace gputune
