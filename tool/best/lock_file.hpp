#pragma once

// The winners of one job, for each device and case, as a small text file to commit beside it.

#include "db/winners.hpp"
#include "profiler/job/job.hpp"
#include "tool/common_options.hpp"
#include "tool/session/lock_path.hpp"

namespace gputune {

/// Of each winner, only the configuration, time and speed-up are kept. The same entries give the same text.
std::string lock_text(std::vector<Answer> entries);
/// Throws InputError.
std::vector<Answer> read_lock(const fs::path& path, const Locator& locate = in_place);

struct LockUpdate {
    std::vector<Answer> entries;
    std::size_t complete_devices = 0; ///< Those with an exact match in the store for every case.
    std::vector<std::string> warnings;
};

/// Adds the store's exact matches for the job to the entries that were locked before. It needs no device, because the
/// store knows each one's properties. Entries of other devices stay, as a colleague may have locked them. Only a winner
/// that was weakly verified is run.
LockUpdate update_lock(std::vector<Answer> entries, const Store& store, const Job& job, const CommonOptions& options);

} // namespace gputune
