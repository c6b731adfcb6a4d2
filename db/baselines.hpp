#pragma once

// Job versions saved by `check --save`, with all their files, so that they can be run again.

#include "db/store.hpp"

#include <map>
#include <string>
#include <vector>

namespace gputune {

struct BaselineRecord {
    std::string name;
    std::string commit;
    std::vector<std::string> jobs;            ///< The paths of the job files among `files`.
    std::map<std::string, std::string> files; ///< Contents by path. Equal contents are stored once.
    std::string details = "{}";               ///< A JSON object.
};

/// Replaces any baseline of that name, and makes the store readable only by its owner.
void save_baseline(const Store& store, const BaselineRecord& baseline);
std::optional<BaselineRecord> stored_baseline(const Store& store, const std::string& name);
std::vector<std::string> baseline_names(const Store& store);

} // namespace gputune
