#include "profiler/job/data/blob_cache.hpp"

#include <doctest/doctest.h>

using namespace gputune;

TEST_CASE("two jobs with the same data make it once, and it goes with the last of them") {
    int made = 0;
    const auto fill = [&](std::span<std::byte> bytes) { bytes[0] = static_cast<std::byte>(++made); };
    {
        BlobCache before(100);
        BlobCache now(100);
        CHECK(before.get("recipe", 8, fill).bytes().data() == now.get("recipe", 8, fill).bytes().data());
        CHECK(made == 1);
        CHECK(now.get("another", 8, fill).bytes()[0] == std::byte{2});
    }
    CHECK(BlobCache(100).get("recipe", 8, fill).bytes()[0] == std::byte{3});
}

TEST_CASE("data whose making failed is not handed to the next job") {
    BlobCache cache(100);
    CHECK_THROWS(cache.get("recipe", 8, [](std::span<std::byte>) { throw std::runtime_error("half way"); }));
    CHECK(cache.get("recipe", 8, [](std::span<std::byte> bytes) { bytes[0] = std::byte{9}; }).bytes()[0] ==
          std::byte{9});
}
