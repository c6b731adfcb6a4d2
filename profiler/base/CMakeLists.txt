gputune_library(gputune_base fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash Threads::Threads)
