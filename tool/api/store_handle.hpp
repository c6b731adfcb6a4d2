#pragma once

#include "tuner/engine/select/catalogue.hpp"

#include <gputune/gputune.h>

#include <shared_mutex>
#include <unordered_map>

struct gputune_config {
    gputune::Winner winner;
    std::map<std::string, std::string, std::less<>> texts; ///< By parameter; "" is the whole configuration.
    std::vector<gputune_launch> launches;
};

struct gputune_store {
    struct Found {
        const gputune_config* config = nullptr;
        std::string why_not;
    };

    std::filesystem::path path; ///< Absolute, since the program may change directory.
    std::shared_mutex mutex;
    std::map<std::string, gputune::Catalogue, std::less<>> catalogues;
    std::map<std::string, gputune::AskedDevice, std::less<>> devices;
    std::map<std::string, gputune_config> configs; ///< Every configuration returned, without duplicates.
    /// A cache keyed by a look-up's arguments. Failures are cached too, so that a fallback is as fast as a hit.
    std::unordered_map<std::string, Found> answers;
};
