find_package(rapidcheck REQUIRED)
gputune_tests(expression LINK gputune_expression rapidcheck)
