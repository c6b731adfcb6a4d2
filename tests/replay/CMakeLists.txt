gputune_tests(replay LINK gputune_replay ZLIB::ZLIB)
