find_package(simdjson 3 REQUIRED)
gputune_library(gputune_replay gputune_measure)
target_link_libraries(gputune_replay PRIVATE gputune_expression simdjson::simdjson ZLIB::ZLIB)
