#include "tuner/search/encoder.hpp"

#include "tuner/search/encoder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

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

/// Above this many values, a numeric list gets no one-hot columns, and a list of tokens shares columns.
constexpr std::size_t most_indicators = 32;

enum ShapeFact : std::uint8_t { log_threads, warp_fill, usual_size, log_blocks, machine_fill };

/// Empty if any value is a token.
std::vector<double> numbers_of(const Parameter& parameter) {
    std::vector<double> numbers;
    for (const Value& value : parameter.values) {
        const std::optional<double> number = number_of(value);
        if (!number) {
            return {};
        }
        numbers.push_back(*number);
    }
    return numbers;
}

/// Scales values to [-0.5, 0.5] on a log scale, since sizes act by ratio. 0 lies one doubling below the next value.
std::vector<float> positions_of(std::vector<double> numbers) {
    std::vector<double> sorted = numbers;
    std::ranges::sort(sorted);
    if (sorted.front() >= 0) {
        for (double& number : numbers) {
            number = std::log(number > 0 ? number : sorted[1] / 2);
        }
    }
    const auto [low, high] = std::ranges::minmax(numbers);
    std::vector<float> positions;
    positions.reserve(numbers.size());
    for (const double number : numbers) {
        const double share = (number - low) / (high - low);
        positions.push_back(std::isfinite(share) ? static_cast<float>(share - 0.5) : 0);
    }
    return positions;
}

/// A power of two, or 0, which usually means "off".
bool is_round(double number) {
    int exponent = 0;
    return number == 0 || std::frexp(number, &exponent) == 0.5;
}

/// Empty when all are round or none is.
std::vector<float> roundness_of(const std::vector<double>& numbers) {
    std::vector<float> flags(numbers.size());
    std::ranges::transform(numbers, flags.begin(), [](double number) { return is_round(number) ? 0.5F : -0.5F; });
    return std::ranges::adjacent_find(flags, std::not_equal_to{}) == flags.end() ? std::vector<float>{} : flags;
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

Encoder::Encoder(const Space& space, const SearchProblem& problem, const SearchSettings& settings)
    : space_(space), problem_(problem) {
    Random random; // The encoding is the same under every seed.
    const std::vector<Row> sample = space.sample(problem.shape_of ? 256 : 1024, random);
    block_parameters_ =
        problem.shape_of ? find_block_parameters(space, sample, problem) : guess_block_parameters(space, sample);
    add_value_features(settings);
    add_shape_features(sample, settings);
}

void Encoder::add_table(std::size_t parameter, std::vector<float> cells, Feature feature) {
    tables_.push_back({parameter, feature.width, std::move(cells)});
    features_.push_back(feature);
    width_ += feature.width;
}

void Encoder::add_value_features(const SearchSettings& settings) {
    const std::vector<Parameter>& parameters = space_.parameters();
    const Feature magnitude{.weight = static_cast<float>(settings.value_weight),
                            .slope_variance = static_cast<float>(settings.trend_variance)};
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::vector<double> numbers = numbers_of(parameters[index]);
        if (parameters[index].values.size() == 2) {
            add_table(index, {-0.5F, 0.5F}, magnitude);
        } else if (numbers.size() > 2) {
            // A doubling list usually sets the work per thread or block, where more is better until registers spill.
            const bool doubles =
                std::ranges::all_of(numbers, is_round) && std::ranges::count(block_parameters_, index) == 0;
            Feature feature = magnitude;
            feature.slope = doubles ? static_cast<float>(settings.doubling_bonus) : 0;
            add_table(index, positions_of(numbers), feature);
        }
    }
    magnitudes_ = width_;
    // A linear trend can only favour an end of a list. A quadratic term lets the middle be best, whatever the other
    // parameters are.
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        if (const std::vector<double> numbers = numbers_of(parameters[index]); numbers.size() > 2) {
            std::vector<float> heights = positions_of(numbers);
            std::ranges::transform(heights, heights.begin(), [](float place) { return 4 * place * place - 0.5F; });
            add_table(index, std::move(heights), {.slope_variance = static_cast<float>(settings.curve_variance)});
        }
    }
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const std::size_t count = parameters[index].values.size();
        if (count <= 2) {
            continue;
        }
        const std::vector<double> numbers = numbers_of(parameters[index]);
        if (std::vector<float> flags = roundness_of(numbers); !flags.empty()) {
            // Block and tile sizes tend to work best as powers of two. Small counts do not.
            const double bonus = std::ranges::max(numbers) >= 32 ? settings.power_of_two_bonus : 0;
            add_table(index, std::move(flags),
                      {.weight = static_cast<float>(settings.derived_weight), .slope = static_cast<float>(bonus)});
        }
        if (numbers.empty() || count <= most_indicators) {
            const std::size_t width = std::min(count, most_indicators);
            std::vector<float> cells(count * width);
            for (std::size_t value = 0; value < count; ++value) {
                cells[value * width + value % width] = std::sqrt(0.5F);
            }
            const double weight = numbers.empty() ? settings.value_weight / 2 : settings.differs_weight;
            add_table(index, std::move(cells), {.width = width, .weight = static_cast<float>(weight)});
        }
    }
}

void Encoder::add_shape_features(const std::vector<Row>& sample, const SearchSettings& settings) {
    std::array<std::vector<float>, std::tuple_size_v<ShapeFacts>> seen;
    for (const Row& row : sample) {
        if (const std::optional<ShapeFacts> facts = shape_facts(row)) {
            for (std::size_t fact = 0; fact < seen.size(); ++fact) {
                seen[fact].push_back((*facts)[fact]);
            }
        }
    }
    usual_threads_ = seen[log_threads].empty() ? 1 : std::exp2(seen[log_threads].front());
    const auto derived = static_cast<float>(settings.derived_weight);
    const auto bonus = static_cast<float>(settings.block_size_bonus);
    const std::array<Feature, std::tuple_size_v<ShapeFacts>> kinds = {{
        {.weight = 2 * derived},
        {.weight = derived, .slope = 2 * bonus},
        {.slope = bonus, .slope_variance = bonus * bonus},
        {.weight = static_cast<float>(settings.value_weight)},
        {.weight = derived, .slope = 2 * bonus},
    }};
    for (std::size_t fact = 0; fact < seen.size() && !seen[fact].empty(); ++fact) {
        const auto [low, high] = std::ranges::minmax(seen[fact]);
        if (high > low) {
            const bool logarithm = fact == log_threads || fact == log_blocks;
            const float mean = std::accumulate(seen[fact].begin(), seen[fact].end(), 0.0F) / seen[fact].size();
            shape_columns_.push_back({fact, mean, logarithm ? 1 / std::max(high - low, 1.0F) : 1});
            features_.push_back(kinds[fact]);
            ++width_;
        }
    }
}

std::optional<Encoder::ShapeFacts> Encoder::shape_facts(const Row& row) const {
    const auto size_of = [](const Extent& extent) {
        return std::accumulate(extent.begin(), extent.end(), 1.0,
                               [](double total, std::int64_t side) { return total * std::max<double>(side, 1); });
    };
    double threads = 1;
    double blocks = 1;
    if (problem_.shape_of) {
        const std::optional<LaunchShape> shape = problem_.shape_of(space_.config(row));
        if (!shape) {
            return std::nullopt;
        }
        threads = size_of(shape->block);
        blocks = size_of(shape->grid);
    } else {
        for (const std::size_t parameter : block_parameters_) {
            threads *= *number_of(space_.parameters()[parameter].values[row[parameter]]);
        }
    }
    const double warp = std::max(problem_.warp_size, 1);
    const double processors = std::max(problem_.multiprocessors, 1);
    // Blocks of 128 to 256 threads are seldom bad, and those of one warp or of the largest size often are.
    const double oddness = (std::log2(threads) - 7.5) / 2.5;
    ShapeFacts facts{};
    facts[log_threads] = static_cast<float>(std::log2(threads));
    facts[warp_fill] = static_cast<float>(threads / (std::ceil(threads / warp) * warp));
    facts[usual_size] = static_cast<float>(-std::min(oddness * oddness, 2.0));
    facts[log_blocks] = static_cast<float>(std::log2(blocks));
    facts[machine_fill] = static_cast<float>(blocks / (std::ceil(blocks / processors) * processors));
    return facts;
}

double Encoder::threads_of(std::span<const float> point) const {
    if (shape_columns_.empty() || shape_columns_.front().fact != log_threads) {
        return usual_threads_;
    }
    const ShapeColumn& column = shape_columns_.front();
    return std::exp2(point[width_ - shape_columns_.size()] / column.scale + column.centre);
}

void Encoder::encode(const Row& row, std::vector<float>& out) const {
    for (const Table& table : tables_) {
        const auto cells = std::span(table.cells).subspan(row[table.parameter] * table.width, table.width);
        out.insert(out.end(), cells.begin(), cells.end());
    }
    const std::optional<ShapeFacts> facts = shape_columns_.empty() ? std::nullopt : shape_facts(row);
    for (const ShapeColumn& column : shape_columns_) {
        out.push_back(facts ? ((*facts)[column.fact] - column.centre) * column.scale : 0);
    }
}

} // namespace gputune::searching
