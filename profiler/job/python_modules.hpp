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

/// Variables that make Python compile each module that it imports into `bytecode`, an empty folder. That also keeps it
/// from old bytecode, which it would trust after an edit that left a file's size and second unchanged.
std::map<std::string, std::string> bytecode_environment(const fs::path& bytecode);
/// The modules that were compiled there, but for Python's own and those of installed packages.
std::vector<fs::path> compiled_modules(const fs::path& bytecode);

} // namespace gputune
