#include "profiler/classify/diagnosis.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <tuple>
#include <vector>

using namespace gputune;
using enum Verdict;

TEST_CASE("the GPU's rule, on each side of each threshold") {
    const std::vector<std::tuple<int, int, Verdict>> table = {
        {20, 91, memory},   {95, 3, compute},  {85, 85, compute}, {79, 80, memory}, {80, 79, compute},
        {79, 79, balanced}, {59, 59, latency}, {0, 0, latency},   {0, 59, latency}, {0, 60, memory},
        {60, 51, balanced}, {60, 50, compute}, {70, 60, compute}, {60, 70, memory}, {61, 70, balanced}};
    for (const auto& row : table) {
        const auto [compute_percent, memory_percent, expected] = row;
        CHECK_MESSAGE(gpu_verdict(compute_percent / 100.0, memory_percent / 100.0) == expected, std::get<0>(row), " ",
                      std::get<1>(row));
    }
    CHECK(gpu_verdict(NAN, 0.9) == unknown);
}

TEST_CASE("the CPU's rule takes the nearer roof, unless that is memory and memory is idle") {
    CHECK(cpu_verdict(0.01, 0.9) == memory);
    CHECK(cpu_verdict(0.01, 0.3) == memory);
    CHECK(cpu_verdict(0.12, 0.001) == compute);
    CHECK(cpu_verdict(0.65, 0.62) == balanced);
    CHECK(cpu_verdict(0.0, 0.1) == latency);
    CHECK(cpu_verdict(0.001, 0.0) == latency);
}
