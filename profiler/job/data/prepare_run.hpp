#pragma once

#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"

#include <functional>

namespace gputune {

/// A temporary folder for `prepare` to work in. Making one removes those that killed processes left in `parent`.
class DraftFolder {
public:
    /// `salvage` is called on each of those folders before it is removed.
    explicit DraftFolder(const fs::path& parent, void (*salvage)(const fs::path&) = nullptr);

    [[nodiscard]] const fs::path& path() const { return folder_->path(); }
    /// Atomically renames the draft to the sibling `folder` if `wanted()`, which one process at a time evaluates.
    void keep_as(const fs::path& folder, const std::function<bool()>& wanted) const;

private:
    Descriptor in_use_; ///< Locked, for as long as this process lives.
    std::optional<TemporaryDirectory> folder_;
};

/// Marks a folder of prepared files as used just now, and keeps it from `prune_prepared` while the result lives.
Descriptor hold_prepared(const fs::path& folder);

/// Removes the folders that were used longest ago, but never the last one used, until the rest hold `most_bytes`.
void prune_prepared(const fs::path& parent, std::uintmax_t most_bytes);

struct ScriptEnd {
    std::optional<int> status; ///< Nothing if it ran out of time.
    std::string output;        ///< Standard output and standard error.
};

/// Runs a user's script, and says on standard error how it is doing if it takes long. Ctrl-C ends it. However this
/// call or this process ends, the script's children end too.
ScriptEnd run_prepare_script(Command command, const std::string& title, double timeout_ms);

} // namespace gputune
