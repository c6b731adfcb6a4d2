#include "tuner/search/block_parameters.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

/// The same on every CUDA device.
constexpr double most_threads = 1024;
constexpr double warp_threads = 32;

/// Empty unless there are several values and all could be a block dimension.
std::vector<double> possible_sides(const Parameter& parameter) {
    std::vector<double> sides;
    for (const Value& value : parameter.values) {
        const double side = number_of(value).value_or(0);
        if (side < 1 || side > most_threads || side != std::floor(side) || parameter.values.size() < 2) {
            return {};
        }
        sides.push_back(side);
    }
    return sides;
}

} // namespace

std::vector<std::size_t> find_block_parameters(const Space& space, const std::vector<Row>& sample,
                                               const SearchProblem& problem) {
    std::vector<std::size_t> found;
    for (std::size_t parameter = 0; parameter < space.parameters().size(); ++parameter) {
        const auto changes_block = [&](Row row) {
            const std::optional<LaunchShape> before = problem.shape_of(space.config(row));
            row[parameter] = (row[parameter] + 1) % space.parameters()[parameter].values.size();
            const std::optional<LaunchShape> after = problem.shape_of(space.config(row));
            return before && after && before->block != after->block;
        };
        if (std::ranges::any_of(std::span(sample).first(std::min<std::size_t>(sample.size(), 4)), changes_block)) {
            found.push_back(parameter);
        }
    }
    return found;
}

std::vector<std::size_t> guess_block_parameters(const Space& space, const std::vector<Row>& sample) {
    std::vector<std::vector<double>> sides;
    for (const Parameter& parameter : space.parameters()) {
        sides.push_back(possible_sides(parameter));
    }
    std::vector<std::vector<std::size_t>> pairs;
    std::vector<std::vector<std::size_t>> singles;
    for (std::size_t first = 0; first < sides.size(); ++first) {
        if (sides[first].empty()) {
            continue;
        }
        // A 1D block: whole warps, up to a large fraction of the limit.
        if (std::ranges::max(sides[first]) > most_threads / 4 &&
            std::ranges::all_of(sides[first], [](double side) { return std::fmod(side, warp_threads) == 0; })) {
            singles.push_back({first});
        }
        // A 2D block: the product could exceed the limit, and the space is cut off exactly there.
        for (std::size_t second = first + 1; second < sides.size(); ++second) {
            if (sides[second].empty() ||
                std::ranges::max(sides[first]) * std::ranges::max(sides[second]) <= most_threads) {
                continue;
            }
            double largest = 0;
            for (const Row& row : sample) {
                largest = std::max(largest, sides[first][row[first]] * sides[second][row[second]]);
            }
            if (largest <= most_threads && largest > 0.9 * most_threads) {
                pairs.push_back({first, second});
            }
        }
    }
    const auto& guesses = pairs.empty() ? singles : pairs;
    return guesses.size() == 1 ? guesses.front() : std::vector<std::size_t>{};
}

} // namespace gputune::searching
