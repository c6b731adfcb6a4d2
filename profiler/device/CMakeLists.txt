gputune_library(gputune_device gputune_base Boost::headers cereal::cereal)
