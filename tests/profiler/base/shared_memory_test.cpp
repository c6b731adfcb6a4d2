#include "profiler/base/blob.hpp"

#include <doctest/doctest.h>

#include <set>
#include <vector>

namespace gputune {
namespace {

TEST_CASE("very many blobs share descriptors, and each keeps bytes of its own") {
    std::vector<Blob> blobs;
    std::set<int> descriptors;
    for (int number = 0; number < 5000; ++number) {
        const Blob& blob = blobs.emplace_back("id", 3);
        REQUIRE(blob.bytes()[2] == std::byte{0});
        blob.bytes()[2] = static_cast<std::byte>(number % 255 + 1);
        descriptors.insert(blob.descriptor());
    }
    CHECK(descriptors.size() < 2500);
    for (const Blob& blob : {blobs.front(), blobs[4000], blobs.back()}) {
        const Blob received("id", 3, Descriptor(::dup(blob.descriptor())), blob.offset());
        CHECK(received.descriptor() == blob.descriptor());
        CHECK(received.map_read_only().get()[2] == blob.bytes()[2]);
        CHECK(received.pooled_if_needed().bytes()[2] == blob.bytes()[2]);
    }
}

} // namespace
} // namespace gputune
