#pragma once

#include "profiler/base/files.hpp"
#include "profiler/device/binary.hpp"

namespace gputune {

/// Compile results on disk, by the content of all that went into them. Any number of processes may share it.
class CompileCache {
public:
    /// `toolchain` names the compiler, its version and its target.
    explicit CompileCache(std::string toolchain);

    [[nodiscard]] Hash key_of(const CompileRequest& request) const;
    [[nodiscard]] std::optional<CompileResult> find(const Hash& key) const;
    void save(const Hash& key, const CompileResult& result) const;

private:
    void trim() const;

    std::string toolchain_;
    fs::path folder_;
};

} // namespace gputune
