#pragma once

#include "db/store.hpp"
#include "profiler/device/winner.hpp"

namespace gputune {

/// Whether times on the two devices are comparable: the same hardware, driver, compiler and timer.
bool same_setup(const DeviceInfo& a, const DeviceInfo& b);

/// How far apart two sets of constants are: the sum of their log ratios, and 0 only when they are equal.
double size_distance(const Config& a, const Config& b);

/// Whether two configurations give the same names the same values, in any order.
bool same_settings(const Config& a, const Config& b);

/// Each of these inserts the row if it is missing.
RowId save_device(const Store& store, const DeviceInfo& device);
RowId save_context(const Store& store, const Context& context);

std::optional<RowId> find_device(const Store& store, const DeviceInfo& device);
std::optional<RowId> find_context(const Store& store, const Context& context);

/// Replaces this context's stored verbatim hashes, so that editing a comment no longer invalidates it.
void adopt_hashes(const Store& store, const Context& context);

/// Moves the context's stored results to an earlier version, so that the context starts empty.
void retire_context(const Store& store, const Context& context);

struct StoredContext {
    RowId id = 0;
    Context context;
};

/// The most recently tuned version of each job, size and device, newest first. A non-empty `name` filters them.
std::vector<StoredContext> current_contexts(const Store& store, const std::string& name = "");
/// The most recently tuned contexts that match `name`, in any version.
std::vector<StoredContext> recent_contexts(const Store& store, const std::string& name, std::int64_t most);
Context load_context(const Store& store, RowId id);

/// Whether `name` is the job's, or one of its kernels', with or without template arguments.
bool is_named(const Context& context, std::string_view name);

} // namespace gputune
