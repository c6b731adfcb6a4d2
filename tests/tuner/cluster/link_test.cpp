#include "tuner/cluster/mailbox.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

namespace gputune::cluster {
namespace {

Blob blob_numbered(std::size_t number, std::size_t size) {
    Blob blob(std::to_string(number), size);
    std::mt19937 random(number);
    std::ranges::generate(blob.bytes(), [&] { return static_cast<std::byte>(random()); });
    return blob;
}

struct Wire {
    explicit Wire(Link::Limits limits) : sender(limits) {}

    std::vector<Packet> carry() {
        std::vector<Packet> arrived;
        while (sender.has_frames()) {
            std::string frame = sender.next_frame();
            bytes += frame.size();
            longest = std::max(longest, frame.size());
            if (std::optional<Packet> packet = receiver.take(std::move(frame))) {
                arrived.push_back(std::move(*packet));
            }
        }
        return arrived;
    }

    Link sender;
    Link receiver;
    std::size_t bytes = 0;
    std::size_t longest = 0;
};

TEST_CASE("data in use travels once, in parts, however little may be kept") {
    Wire wire({.part_bytes = 10'000, .spare_bytes = 0, .spare_blobs = 0});
    const Blob data = blob_numbered(1, 100'000);
    for (int visit = 0; visit < 10; ++visit) {
        wire.sender.queue({"compile"});
        wire.sender.queue({"measure", {data, data}});
    }
    CHECK(wire.carry().size() == 20);
    CHECK(wire.bytes < 102'000);
    CHECK(wire.longest < 10'100);

    wire.sender.queue({"other data", {blob_numbered(2, 1)}});
    wire.sender.queue({"measure", {data}});
    wire.carry();
    CHECK(wire.bytes > 200'000);
}

TEST_CASE("any packets arrive whole and in order, whatever has been forgotten meanwhile") {
    std::mt19937 random(3);
    for (int run = 0; run < 50; ++run) {
        Wire wire({.part_bytes = 1 + random() % 64, .spare_bytes = random() % 400, .spare_blobs = random() % 4});
        std::vector<Packet> sent(20);
        for (Packet& packet : sent) {
            packet.bytes = std::to_string(random());
            for (std::size_t left = random() % 4; left > 0; --left) {
                const std::size_t number = random() % 8;
                packet.blobs.push_back(blob_numbered(number, number * 32));
            }
            wire.sender.queue(packet);
        }
        const auto same_blob = [](const Blob& a, const Blob& b) {
            return a.id() == b.id() && std::ranges::equal(a.bytes(), b.bytes());
        };
        REQUIRE(std::ranges::equal(wire.carry(), sent, [&](const Packet& a, const Packet& b) {
            return a.bytes == b.bytes && std::ranges::equal(a.blobs, b.blobs, same_blob);
        }));
    }
}

TEST_CASE("a damaged frame is an error") {
    Link sender;
    sender.queue({"measure", {blob_numbered(1, 10)}});
    const std::string part = sender.next_frame();
    CHECK_THROWS_AS(Link().take(part.substr(0, part.size() - 1)), SystemError);
    CHECK_THROWS_AS(Link().take(sender.next_frame()), SystemError);
}

} // namespace
} // namespace gputune::cluster
