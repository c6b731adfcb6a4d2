find_package(simdjson 3 REQUIRED)
gputune_library(gputune_replay gputune_device)
target_link_libraries(gputune_replay PRIVATE gputune_expression simdjson::simdjson ZLIB::ZLIB)
