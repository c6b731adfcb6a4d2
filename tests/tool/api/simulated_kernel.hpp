#pragma once

#include <gputune/gputune.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

namespace gputune {

/// Simulated launches of 32 block sizes: a valley with a rough floor, 2% noise, and a rare interruption.
class SimulatedKernel {
public:
    explicit SimulatedKernel(unsigned seed) : random_(seed) {
        const double valley = std::uniform_real_distribution(5.0, 10.0)(random_);
        for (std::int64_t block = 32; block <= 1024; block += 32) {
            blocks.push_back(block);
            const double distance = std::log2(static_cast<double>(block)) - valley;
            times_[block] = 1 + 0.15 * distance * distance + std::uniform_real_distribution(0.0, 0.2)(random_);
        }
    }

    /// The true time of the launches that were chosen, over that of the best.
    double run(Online& online, int launches) {
        double total = 0;
        for (int launch = 0; launch < launches; ++launch) {
            const std::int64_t block = online.next();
            const double noise = std::lognormal_distribution(0.0, 0.02)(random_) * (random_() % 100 == 0 ? 3 : 1);
            online.report(block, times_.at(block) * noise);
            total += times_.at(block);
        }
        return total / launches /
               std::ranges::min_element(times_, {}, [](const auto& time) { return time.second; })->second;
    }

    std::vector<std::int64_t> blocks;

private:
    std::mt19937 random_;
    std::map<std::int64_t, double> times_;
};

} // namespace gputune
