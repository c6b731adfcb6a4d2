#pragma once

#include "tool/api/catalogue.hpp"

#include <shared_mutex>
#include <unordered_map>

struct gputune_store {
    std::filesystem::path path; ///< Absolute, since the program may change its folder.
    std::shared_mutex mutex;
    std::map<std::string, gputune::Catalogue, std::less<>> catalogues;
    std::map<std::string, std::string, std::less<>> device_names;
    /// By all the arguments of a look-up. Failures are remembered too, so that a fallback is as quick as a hit.
    std::unordered_map<std::string, gputune::Found> answers;
};
