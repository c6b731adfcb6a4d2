#pragma once

// NVIDIA's libraries are opened at run time, so that one build serves machines with any of them or none.

#include "profiler/base/files.hpp"

#include "profiler/base/toolkit.hpp"
#include <vector>

namespace gputune {

/// Stays loaded until the process ends, since NVIDIA's libraries leave threads and exit handlers behind.
class Library {
public:
    explicit Library(void* handle) : handle_(handle) {}
    /// The toolkit's lib<stem>.so: a copy that is loaded already, else the first in CUDA_HOME, the usual prefixes,
    /// conda, the loader's path and NVIDIA's wheels. Throws SystemError with a suggested fix.
    static Library from_toolkit(const std::string& stem);

    /// Throws SystemError if the library is too old to have the symbol.
    [[nodiscard]] void* symbol(const char* name) const;
    [[nodiscard]] fs::path path() const;
    /// Preloads sibling libraries that this one opens by bare name, and would not find outside the loader's path.
    void preload_neighbours(std::string_view name_prefix) const;

private:
    void* handle_;
};

/// An array of C strings for NVIDIA's functions. The strings must outlive it.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

} // namespace gputune

#define GPUTUNE_QUOTE(name) #name
/// A member of a table of functions that has a Library called `library`. NVIDIA's headers rename functions by macro,
/// and the old symbols still exist with the old ABI, so the name is quoted only after it has been expanded.
#define GPUTUNE_IMPORT(name)                                                                                           \
    decltype(&::name) name /* NOLINT(bugprone-macro-parentheses) */ =                                                  \
        reinterpret_cast<decltype(&::name)>(library.symbol(GPUTUNE_QUOTE(name)))
