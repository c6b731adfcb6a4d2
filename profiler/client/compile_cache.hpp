#pragma once

#include "profiler/base/files.hpp"
#include "profiler/device/binary.hpp"

namespace gputune {

/// Compile results on disk, keyed by a hash of all their inputs. Any number of processes may share the cache.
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
