gputune_tests(cluster LINK gputune_cluster)
