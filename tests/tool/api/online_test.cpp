#include "tests/support/sandbox.hpp"
#include "tests/tool/api/simulated_kernel.hpp"

#include <doctest/doctest.h>

namespace gputune {
namespace {

TEST_CASE("after one launch of each block size, little time is lost") {
    const Sandbox box;
    const Results results(box.path("gputune.db").c_str());
    double mean = 0;
    for (unsigned seed = 0; seed < 20; ++seed) {
        SimulatedKernel kernel(seed);
        Online online(results, std::to_string(seed), kernel.blocks, "GPU");
        kernel.run(online, 32);
        mean += kernel.run(online, 968) / 20;
    }
    CHECK(mean < 1.05);
}

TEST_CASE("the next run starts from what was saved, on that device alone") {
    const Sandbox box;
    const Results results(box.path("gputune.db").c_str());
    SimulatedKernel kernel(1);
    std::int64_t learned = 0;
    {
        Online online(results, "scale", kernel.blocks, "GPU");
        CHECK_FALSE(fs::exists(box.path("gputune.db")));
        kernel.run(online, 500);
        learned = online.best();
    }
    std::ranges::reverse(kernel.blocks);
    Online again(results, "scale", kernel.blocks, "GPU");
    CHECK(again.best() == learned);
    CHECK(kernel.run(again, 32) < 1.1);
    Online elsewhere(results, "scale", kernel.blocks, "Other GPU");
    CHECK(kernel.run(elsewhere, 32) > 1.2);
}

TEST_CASE("what was saved gives way when the kernel has changed") {
    const Sandbox box;
    const Results results(box.path("gputune.db").c_str());
    for (const std::int64_t fastest : {1, 3, 2}) {
        Online online(results, "streams", {1, 2, 3, 4}, "GPU");
        int right = 0;
        for (int launch = 0; launch < 1000; ++launch) {
            const std::int64_t streams = online.next();
            online.report(streams, streams == fastest ? 1 : 1.5);
            right += streams == fastest ? 1 : 0;
        }
        CHECK(online.best() == fastest);
        CHECK(right > 800);
    }
}

TEST_CASE("a failed value is dropped, and cannot win") {
    const Sandbox box;
    const Results results(box.path("gputune.db").c_str());
    Online online(results, "scale", {1, 2, 3, 4}, "GPU");
    const double times[] = {0, std::nan(""), -1, 9};
    for (int launch = 0; launch < 100; ++launch) {
        const std::int64_t value = online.next();
        CHECK((launch < 4 || value == 4));
        online.report(value, times[value - 1]);
    }
    CHECK(online.best() == 4);
    CHECK_FALSE(online.report(5, 1));
    CHECK_THROWS_WITH(Online(results, "scale", {8, 8}), doctest::Contains("twice"));
    CHECK_THROWS_AS(Online(results, "scale", {}), std::invalid_argument);
}

TEST_CASE("a store that cannot be used costs only the memory") {
    const Sandbox box;
    const Results results(box.write("junk.db", "junk").c_str());
    Online online(results, "scale", {64, 128}, "GPU");
    CHECK_CONTAINS(gputune_error(), "not a gputune store");
    CHECK((online.report(online.next(), 2) && online.report(online.next(), 1) && online.best() == 128));
    CHECK_FALSE(online.save());
    CHECK(read_file(box.path("junk.db")) == "junk");
    fs::remove(box.path("junk.db"));
    CHECK(online.save());
    CHECK(Online(results, "scale", {64, 128}, "GPU").best() == 128);
}

} // namespace
} // namespace gputune
