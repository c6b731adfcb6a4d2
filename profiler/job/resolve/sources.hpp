#pragma once

#include "profiler/job/job.hpp"

namespace gputune {

struct LoadedSources {
    Sources sources;
    std::vector<fs::path> paths; ///< Each file's path, before Job::locate.
    Hash contents;               ///< Unlike Sources::hash, it does not depend on where the files are.
    Hash tokens;                 ///< The same, without comments and layout.
};

/// Reads a program's .cu file and every user header that it may include, under any #if. A header that is in
/// none of the folders is taken for the toolkit's. `macros` are all the values that the job may give to any macro,
/// for `#include MACRO`.
LoadedSources load_sources(const fs::path& folder, const ProgramSpec& program, const std::vector<Macro>& macros,
                           const Locator& locate);

/// Throws InputError, with file and line, where the sources would override one of the `tuned` macros, or declare
/// something by its name. `fixed` are the job's other macros.
void check_parameter_macros(const Sources& sources, const std::vector<std::string>& tuned,
                            const std::vector<std::string>& fixed);

} // namespace gputune
