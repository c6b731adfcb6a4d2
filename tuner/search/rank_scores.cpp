#include "tuner/search/rank_scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune::searching {

RankScores rank_scores(const std::vector<double>& values, std::size_t most, double flatness) {
    const std::size_t count = values.size();
    std::vector<std::size_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return values[index]; });

    std::vector<float> scores(count);
    for (std::size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[order[end]] == values[order[first]]) {
            ++end;
        }
        const double rank = std::isinf(values[order[first]]) ? count : (first + 1 + end) / 2.0;
        const double score = (1 + flatness) * (1 - std::pow(rank / (count + 1), flatness)) / flatness;
        std::fill_n(&scores[first], end - first, static_cast<float>(score));
    }

    RankScores result;
    const std::size_t kept = std::min(count, most);
    const std::size_t head = kept / 2;
    for (std::size_t slot = 0; slot < kept; ++slot) {
        const std::size_t place = slot < head ? slot : head + (slot - head) * (count - head) / (kept - head);
        result.chosen.push_back(order[place]);
        result.targets.push_back(scores[place]);
    }
    return result;
}

} // namespace gputune::searching
