#pragma once

// All that a store can say about one kernel, read at once so that the file need not stay open.

#include "db/winners.hpp"

#include <gputune/gputune.h>

#include <map>

struct gputune_config {
    gputune::Config config;
    std::map<std::string, std::string, std::less<>> texts; ///< Each value's, and under "" the whole configuration's.
    gputune::Match match = gputune::Match::stale;
    double time_ms = 0;
    std::vector<gputune_launch> launches;
};

namespace gputune {

struct Found {
    const gputune_config* config = nullptr;
    std::string why_not;
};

/// Not thread-safe. What it finds lives as long as it does.
class Catalogue {
public:
    Catalogue(const std::filesystem::path& store, std::string kernel);

    /// `size` gives some or all of the constants. Throws InputError for one that the job does not have.
    Found find(const std::string& device, const Config& size, bool nearest);

private:
    struct Entry {
        Answer answer;
        bool stale = false;
        std::map<Match, gputune_config> configs;
    };

    struct Candidate {
        Entry* entry = nullptr;
        Context wanted;
        Remoteness remoteness;
    };

    std::vector<Candidate> nearest_first(const std::string& device, const Config& size);
    static const gputune_config* config_of(Entry& entry, Match match);

    std::string kernel_;
    std::string why_empty_;
    std::vector<Entry> entries_; ///< Newest first.
};

} // namespace gputune
