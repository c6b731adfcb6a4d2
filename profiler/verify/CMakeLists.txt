gputune_library(gputune_verify gputune_device Boost::headers)
