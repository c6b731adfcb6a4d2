#include "profiler/device/slices.hpp"
#include "tuner/schedule/stream_model.hpp"
#include "tuner/schedule/time_model.hpp"

#include <doctest/doctest.h>

#include <random>

using namespace gputune;

TEST_CASE("times follow a power law between sizes, and not far beyond them") {
    const TimeModel cubic({{100, 1, 10}, {10000, 1000, 1000}});
    CHECK(cubic.predict(400)->kernel_ms == doctest::Approx(8).epsilon(1e-3));
    CHECK(cubic.predict(400)->transfer_ms == doctest::Approx(40).epsilon(1e-3));
    CHECK(cubic.predict(40000)->kernel_ms == doctest::Approx(8000).epsilon(1e-3));
    CHECK_FALSE(cubic.covers(40000));
    CHECK_FALSE(cubic.predict(1e6));
    CHECK_FALSE(TimeModel({{100, 1, 1}}).predict(110));
    CHECK(TimeModel({{100, 2, 0}, {101, 1, 0}}).predict(400)->kernel_ms == doctest::Approx(1));
}

TEST_CASE("the crossover is where the device with the fixed cost draws level") {
    const TimeModel gpu({{1e3, 0, 1}, {1e7, 0, 1}});
    const TimeModel cpu({{1e2, 0.001, 0}, {1e6, 10, 0}});
    CHECK(*find_crossover(gpu, cpu)->wins_from == doctest::Approx(1e5).epsilon(0.02));
    CHECK_FALSE(find_crossover(cpu, gpu)->wins_from);
    CHECK_FALSE(find_crossover(gpu, TimeModel({{1, 1, 1}, {10, 1, 1}})));
}

TEST_CASE("the useful stream counts lie round the square root of what can be hidden over a chunk's cost") {
    const Stages stages{.upload_ms = 4, .kernel_ms = 1, .download_ms = 3, .both_ways_ms = 5, .chunk_ms = 4.0 / 144};
    const std::vector<std::int64_t> counts = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};
    const StreamModel model(stages, 2);
    CHECK(model.ceiling() == 2);
    CHECK(model.link_ceiling() == 1.6);
    CHECK(model.useful_counts(counts, 1000) == std::vector<std::int64_t>{1, 4, 6, 8, 12, 16, 24, 32});
    CHECK(model.useful_counts(counts, 3) == std::vector<std::int64_t>{1, 2, 3});
    CHECK(model.useful_counts(counts, 1) == std::vector<std::int64_t>{1});
    CHECK(StreamModel(stages, 1).ceiling() == doctest::Approx(8.0 / 7));
}

TEST_CASE("the parts of a grid own each byte of a buffer once, and need their halos") {
    std::mt19937 random(3);
    for (int trial = 0; trial < 500; ++trial) {
        const Buffer buffer{.count = 1 + random() % 300, .slicing = {1 + random() % 20, random() % 5}};
        const auto steps = static_cast<std::int64_t>(1 + random() % 40);
        const auto parts = static_cast<std::int64_t>(1 + random() % steps);
        std::size_t end = 0;
        for (std::int64_t part = 0; part < parts; ++part) {
            const AxisRange stretch = even_part(steps, parts, part);
            const ByteRange owned = owned_bytes(buffer, steps, stretch);
            const ByteRange needed = needed_bytes(buffer, steps, stretch);
            REQUIRE((stretch.count > 0 && owned.offset == end));
            REQUIRE(needed.offset == end - std::min(end, 4 * buffer.slicing.halo));
            end += owned.bytes;
            REQUIRE(needed.offset + needed.bytes == std::min(end + 4 * buffer.slicing.halo, buffer.bytes()));
        }
        REQUIRE(end == buffer.bytes());
    }
}
