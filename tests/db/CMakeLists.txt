find_package(rapidcheck REQUIRED)
gputune_tests(LINK gputune_select rapidcheck)
