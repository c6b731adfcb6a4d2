#include "profiler/protocol/channel.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace gputune;

namespace {

MeasureRequest sample_request() {
    const Blob data("some id", 8);
    data.bytes()[7] = std::byte{42};
    MeasureRequest request{.references = {{.name = std::string("with\0nul", 8)}}, .sampling = {.max_samples = 7}};
    request.variant.programs.push_back({.request = {.device_settings = {{"a", 1.5}, {"b", "token"}}}});
    request.variant.buffers = {{.name = "none"},
                               {.name = "x", .count = 2, .initial = data, .tolerance = Tolerance{0.5}}};
    request.variant.launches.push_back({.grid = {1, 2, std::int64_t{1} << 40}});
    return request;
}

} // namespace

TEST_CASE("a request crosses a channel whole, and shares its data") {
    auto [ours, other_end] = Channel::make_pair();
    const Channel theirs(std::move(other_end));
    const MeasureRequest sent = sample_request();
    REQUIRE(ours.send(encode(Request(sent))));
    const auto received = std::get<MeasureRequest>(decode_request(theirs.receive().value()));

    CHECK(encode(Request(received)).bytes == encode(Request(sent)).bytes);
    CHECK(received.references.at(0).name == sent.references[0].name);
    CHECK(received.variant.launches.at(0).grid == sent.variant.launches[0].grid);
    CHECK(!received.variant.buffers.at(0).initial);
    const Blob& data = received.variant.buffers.at(1).initial;
    CHECK(data.id() == "some id");
    CHECK(data.bytes()[7] == std::byte{42});
    sent.variant.buffers[1].initial.bytes()[0] = std::byte{9};
    CHECK(data.bytes()[0] == std::byte{9});
}

TEST_CASE("what was sent replaces a field's default") {
    const std::vector<std::size_t> steps = {3, 5};
    CHECK(std::get<CountersRequest>(decode_request(encode(Request(CountersRequest{.steps = steps})))).steps == steps);
}

TEST_CASE("a channel says when its other end has gone") {
    const Channel alone = Channel::make_pair().first;
    CHECK(!alone.receive());
    CHECK(!alone.send(encode(Reply(Ready{}))));
}

TEST_CASE("a message that is cut short is refused, and a scribbled one never does worse") {
    const Packet whole = encode(Request(sample_request()));
    for (std::size_t length = 0; length < whole.bytes.size(); ++length) {
        CHECK_THROWS_AS(decode_request({whole.bytes.substr(0, length), whole.blobs}), SystemError);
    }
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        Packet damaged = whole;
        damaged.bytes[random() % damaged.bytes.size()] = static_cast<char>(random());
        try {
            decode_request(damaged);
        } catch (const SystemError&) {
            ++refused;
        }
    }
    CHECK(refused > 0);
}
