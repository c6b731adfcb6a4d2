#pragma once

#include "db/store.hpp"
#include "profiler/base/hash.hpp"
#include "profiler/device/device_info.hpp"

namespace gputune {

/// One case of one version of a job, on one device. Trials are reused only where `job`, `fingerprint`, `constants`
/// and the device match; the rest relates a context to others.
struct Context {
    std::string job;       ///< Its name, which links history across edits. For a replay, the recording's kernel.
    std::string case_name; ///< Empty in a job without `cases:`.
    Hash fingerprint;
    Hash source; ///< Of the sources and headers alone, which tells another size from an edit. Empty for a replay.
    Config constants;
    std::vector<std::string> kernels; ///< As the job spells them, before parameters are substituted.
    DeviceInfo device;
};

/// Whether a time taken on one holds for the other: the same hardware, driver, compiler and timer.
bool same_setup(const DeviceInfo& a, const DeviceInfo& b);

/// How far apart two sets of constants are: the sum of their log ratios, and 0 only when they are equal.
double size_distance(const Config& a, const Config& b);

/// Whether two configurations give the same names the same values, in any order.
bool same_settings(const Config& a, const Config& b);

/// Each of these adds the row where there is none.
RowId save_device(const Store& store, const DeviceInfo& device);
RowId save_context(const Store& store, const Context& context);

std::optional<RowId> find_device(const Store& store, const DeviceInfo& device);
std::optional<RowId> find_context(const Store& store, const Context& context);

/// Keeps what was stored under the context as history of an earlier version, and lets the context begin afresh.
void retire_context(const Store& store, const Context& context);

struct StoredContext {
    RowId id = 0;
    Context context;
};

/// The most recently tuned version of each job, size and device, newest first. A `name` keeps those that it names.
std::vector<StoredContext> current_contexts(const Store& store, const std::string& name = "");
/// The most recently tuned contexts that `name` names, whatever their version.
std::vector<StoredContext> recent_contexts(const Store& store, const std::string& name, std::int64_t most);
Context load_context(const Store& store, RowId id);

/// Whether `name` is the job's, or one of its kernels', with or without template arguments.
bool is_named(const Context& context, std::string_view name);

} // namespace gputune
