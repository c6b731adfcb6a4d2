#pragma once

#include "profiler/base/files.hpp"
#include "profiler/base/process.hpp"

namespace gputune {

/// A temporary folder for `prepare` to work in. Making one removes those that killed processes left in `parent`.
class DraftFolder {
public:
    explicit DraftFolder(const fs::path& parent);

    [[nodiscard]] const fs::path& path() const { return folder_->path(); }

private:
    Descriptor in_use_; ///< Locked, for as long as this process lives.
    std::optional<TemporaryDirectory> folder_;
};

/// Runs a user's script, and says on standard error how it is doing if it takes long. Both of its streams arrive in
/// `out`. Throws Interrupted. However this call or this process ends, the script's children end too.
Finished run_prepare_script(Command command, const std::string& title);

} // namespace gputune
