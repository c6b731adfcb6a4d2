#pragma once

// Versions of jobs that `check --save` keeps, whole, so that they can be run again.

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

/// Replaces any baseline of that name. From then on, only its owner may read the store.
void save_baseline(const Store& store, const BaselineRecord& baseline);
std::optional<BaselineRecord> stored_baseline(const Store& store, const std::string& name);
std::vector<std::string> baseline_names(const Store& store);

} // namespace gputune
