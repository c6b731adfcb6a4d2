gputune_library(gputune_search gputune_bandit gputune_device gputune_space)
target_link_libraries(gputune_search PRIVATE Boost::headers Eigen3::Eigen)
