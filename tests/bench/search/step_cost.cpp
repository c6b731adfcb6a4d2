#include "tests/bench/search/step_cost.hpp"

#include "tests/tuner/search/rig.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <cmath>

namespace gputune {

void print_step_cost(int digits, std::size_t trials) {
    std::vector<std::pair<std::string, std::string>> lists;
    lists.reserve(digits);
    for (int digit = 0; digit < digits; ++digit) {
        lists.emplace_back(fmt::format("P{}", digit), "range(1, 11)");
    }
    Rig rig([](const Config& config) {
        double time = 1;
        double previous = 1;
        for (const Setting& setting : config) {
            const auto value = static_cast<double>(std::get<std::int64_t>(setting.value));
            time *= 1.5 + 0.3 * std::sin(value * previous / 7) + std::abs(value - 4) / 20;
            previous = value;
        }
        return time;
    });
    const SearchResult result = rig.run(space_from(lists), {.trials = trials});
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print("10^{} candidates, {} trials: {:.2f} ms a choice, {} MB at the peak\n", digits, result.tried,
               result.choosing_ms / static_cast<double>(result.tried), usage.ru_maxrss / 1024);
}

} // namespace gputune
