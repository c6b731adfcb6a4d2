#pragma once

// The CPU device may not take NVIDIA's PTX or cubins as code. So the compilers' wrappers record the source of each
// cubin, and the driver looks it up when the cubin is loaded.

#include "profiler/base/files.hpp"

#include <vector>

namespace gputune::stand_in {

struct ModuleSource {
    std::string text;
    std::vector<std::string> options;
    /// Whether gputune rewrote the PTX so that each kernel takes a range of blocks as its last argument.
    bool sliced = false;
};

bool is_sliced_ptx(std::string_view ptx);

void write_source(const fs::path& file, const ModuleSource& source);
std::optional<ModuleSource> read_source(const fs::path& file);

/// Where the source of this cubin is recorded. It is in gputune's cache, and so lasts as long as a cached cubin does.
fs::path source_file_of(const void* cubin);

/// gputune's own kernels are compiled by the build, so they are read from the tree that STAND_IN_SOURCE_TREE names.
ModuleSource support_kernels_source();

} // namespace gputune::stand_in
