gputune_tests(LINK gputune_replay ZLIB::ZLIB)
