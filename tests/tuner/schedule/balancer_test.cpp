#include "tuner/balance/balancer.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

using namespace gputune;

namespace {

using Cost = std::function<double(std::size_t device, double first, double end)>;

/// The times of the last of the iterations.
std::vector<double> iterate(Balancer& balancer, int iterations, const Cost& cost) {
    std::vector<double> times;
    for (int iteration = 0; iteration < iterations; ++iteration) {
        times.clear();
        for (const auto& [first, count] : balancer.portions()) {
            times.push_back(
                count > 0 ? cost(times.size(), static_cast<double>(first), static_cast<double>(first + count)) : 0);
        }
        balancer.report(times);
    }
    return times;
}

double triangular(std::size_t /*device*/, double first, double end) {
    return end * end - first * first;
}

/// Workers whose uploads, kernels and downloads each wait for those of the worker before. The first always looks the
/// fastest, yet giving it more leaves less to overlap.
std::vector<double> on_one_gpu(const std::vector<double>& shares) {
    std::vector<double> times;
    double uploaded = 0;
    double computed = 0;
    double downloaded = 0;
    for (const double share : shares) {
        uploaded += share;
        computed = std::max(computed, uploaded) + share;
        downloaded = std::max(downloaded, computed) + share;
        times.push_back(downloaded);
    }
    return times;
}

} // namespace

TEST_CASE("triangular work is within 10% by the fifth iteration, on two to eight equal devices") {
    for (const std::size_t devices : {2, 3, 4, 8}) {
        Balancer balancer(devices, 4096);
        CHECK(imbalance_of(iterate(balancer, 5, triangular)) < 0.1);
    }
}

TEST_CASE("one disturbed iteration moves nothing, and a lasting load does") {
    Balancer balancer(2, 1000);
    iterate(balancer, 6, triangular);
    const std::vector<double> settled = balancer.shares();
    const Cost loaded = [](std::size_t device, double first, double end) {
        return triangular(device, first, end) * (device == 1 ? 2 : 1);
    };
    iterate(balancer, 1, loaded);
    CHECK(balancer.shares() == settled);
    CHECK(imbalance_of(iterate(balancer, 5, loaded)) < 0.1);
    CHECK(balancer.shares()[1] < 0.21);
}

TEST_CASE("a load on the device that has the dearest units does not get it dropped") {
    for (int calm = 4; calm < 20; ++calm) {
        Balancer balancer(2, 4096);
        iterate(balancer, calm, triangular);
        const Cost loaded = [](std::size_t device, double first, double end) {
            return triangular(device, first, end) * (device == 1 ? 2.2 : 1);
        };
        iterate(balancer, 6, loaded);
        for (int more = 0; more < 30; ++more) {
            const std::vector<double> times = iterate(balancer, 1, loaded);
            CHECK((times[1] > 0 && imbalance_of(times) < 0.1));
        }
    }
}

TEST_CASE("a speed cliff is damped, where the plain rule would swing for ever") {
    const Cost cliff = [](std::size_t device, double first, double end) {
        const double count = end - first;
        return device == 0 ? count : count / 4 + 6 * std::max(count - 600, 0.0);
    };
    Balancer balancer(2, 1000);
    iterate(balancer, 12, cliff);
    for (int more = 0; more < 10; ++more) {
        CHECK(imbalance_of(iterate(balancer, 1, cliff)) < 0.1);
    }
}

TEST_CASE("a device that only slows things is dropped, and comes back once it is of use") {
    double overhead = 1500;
    const Cost cost = [&](std::size_t device, double first, double end) {
        return end - first + (device == 1 ? overhead : 0);
    };
    Balancer balancer(2, 1000);
    CHECK(iterate(balancer, 4, cost) == std::vector<double>{1000, 0});
    int tries = 0;
    for (int iteration = 0; iteration < 100; ++iteration) {
        tries += iterate(balancer, 1, cost)[1] > 0 ? 1 : 0;
    }
    CHECK(tries == 3);
    overhead = 0;
    iterate(balancer, 70, cost);
    CHECK(balancer.shares()[1] == doctest::Approx(0.5).epsilon(0.05));
}

TEST_CASE("a device that is a hundred times slower but still helps is kept") {
    Balancer balancer(2, 100000);
    iterate(balancer, 20,
            [](std::size_t device, double first, double end) { return (end - first) * (device == 1 ? 100 : 1); });
    CHECK(balancer.portions()[1].count == doctest::Approx(990).epsilon(0.05));
}

TEST_CASE("devices that slow each other stay near the even split, and are balanced again once they stop") {
    for (const std::size_t devices : {2, 3}) {
        for (const auto& [noise, most] : {std::pair(0.01, 1.03), {0.05, 1.08}, {0.15, 1.2}}) {
            CAPTURE(devices);
            CAPTURE(noise);
            constexpr int seeds = 20;
            constexpr int iterations = 300;
            double total = 0;
            for (unsigned seed = 0; seed < seeds; ++seed) {
                std::mt19937 random(seed);
                Balancer balancer(devices, 4096);
                for (int iteration = 0; iteration < iterations; ++iteration) {
                    std::vector<double> times = on_one_gpu(balancer.shares());
                    total += std::ranges::max(times);
                    for (double& time : times) {
                        time *= std::exp(std::normal_distribution<>(0, noise)(random));
                    }
                    balancer.report(times);
                }
                CHECK((noise > 0.01 || imbalance_of(iterate(balancer, 12, triangular)) < 0.1));
            }
            const double even = std::ranges::max(on_one_gpu(std::vector(devices, 1.0 / static_cast<double>(devices))));
            CHECK(total / (seeds * iterations) < most * even);
        }
    }
}

TEST_CASE("work that grows with every iteration is balanced in all but a few") {
    Balancer balancer(2, 4096);
    double scale = 1;
    const Cost growing = [&](std::size_t device, double first, double end) {
        return scale * triangular(device, first, end);
    };
    int unbalanced = 0;
    for (int iteration = 0; iteration < 200; ++iteration) {
        scale *= 1.08;
        unbalanced += imbalance_of(iterate(balancer, 1, growing)) < 0.1 ? 0 : 1;
    }
    CHECK(unbalanced <= 12);
}

TEST_CASE("whatever is reported, the portions cover the work once and leave out lost devices") {
    std::mt19937 random(7);
    for (int trial = 0; trial < 300; ++trial) {
        const std::size_t devices = 1 + random() % 6;
        const std::int64_t units = 1 + static_cast<std::int64_t>(random() % (trial % 2 == 0 ? 8 : 100000));
        Balancer balancer(devices, units);
        std::vector<bool> lost(devices);
        for (int iteration = 0; iteration < 40 && balancer.any_left(); ++iteration) {
            std::int64_t end = 0;
            std::vector<double> times;
            for (const auto& [first, count] : balancer.portions()) {
                REQUIRE((first == end && count >= 0 && (count == 0 || !lost[times.size()])));
                end += count;
                const bool fails = count > 0 && random() % 50 == 0;
                lost[times.size()] = lost[times.size()] || fails;
                times.push_back(fails ? NAN : std::exp(std::normal_distribution<>(0, 3)(random)));
            }
            REQUIRE(end == units);
            balancer.report(times);
        }
    }
}
