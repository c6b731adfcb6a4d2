#pragma once

#include "profiler/base/files.hpp"
#include "profiler/device/binary.hpp"

namespace gputune {

/// A request's sources as files in the cache, where a compiler can include them.
class SourceTree {
public:
    explicit SourceTree(const Sources& sources);

    [[nodiscard]] const fs::path& main_file() const { return main_file_; }
    /// "-I..." for each of the job's include folders.
    [[nodiscard]] const std::vector<std::string>& include_options() const { return include_options_; }
    /// Replaces cache paths in a compiler's log with the user's file names.
    [[nodiscard]] std::string with_user_names(std::string log) const;

private:
    fs::path root_;
    fs::path main_file_;
    std::vector<std::string> include_options_;
};

/// The <...> headers that come before all else in the main file, and are not the user's own.
std::vector<std::string> leading_library_headers(const Sources& sources);

/// nvcc, unlike NVRTC, does not expand macros in `#pragma unroll`. For each macro that is used there, this declares a
/// constant of the same name, which must come before the #define.
std::string unroll_constants(const Sources& sources, const std::vector<Macro>& macros);

} // namespace gputune
