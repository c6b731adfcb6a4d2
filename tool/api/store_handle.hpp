#pragma once

#include "tuner/engine/select/catalogue.hpp"

#include <gputune/gputune.h>

#include <shared_mutex>
#include <unordered_map>

struct gputune_config {
    gputune::Winner winner;
    std::map<std::string, std::string, std::less<>> texts; ///< Each value's, and under "" the whole configuration's.
    std::vector<gputune_launch> launches;
};

struct gputune_store {
    struct Found {
        const gputune_config* config = nullptr;
        std::string why_not;
    };

    std::filesystem::path path; ///< Absolute, since the program may change its folder.
    std::shared_mutex mutex;
    std::map<std::string, gputune::Catalogue, std::less<>> catalogues;
    std::map<std::string, gputune::AskedDevice, std::less<>> devices;
    std::map<std::string, gputune_config> configs; ///< Each that has been handed out, once.
    /// By all the arguments of a look-up. Failures are remembered too, so that a fallback is as quick as a hit.
    std::unordered_map<std::string, Found> answers;
};
