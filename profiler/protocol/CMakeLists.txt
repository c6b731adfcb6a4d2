gputune_library(gputune_protocol gputune_device Boost::headers COLD)
