find_package(rapidcheck REQUIRED)
gputune_tests(db LINK gputune_db rapidcheck)
