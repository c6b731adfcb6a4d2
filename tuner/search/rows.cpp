#include "tuner/search/rows.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

/// In a longer list, only values that are a power of two places away count as neighbours.
constexpr std::size_t longest_full_list = 32;
constexpr int mending_attempts = 3;

bool mend(const Space& space, Row& row, const std::vector<std::size_t>& free, std::size_t changed, Random& random) {
    for (int attempt = 0; attempt < mending_attempts; ++attempt) {
        const std::size_t other = free[random() % free.size()];
        const ValueIndex kept = row[other];
        const std::size_t moved = random() % 2 == 0 ? kept + std::size_t{1} : kept - std::size_t{1};
        if (other != changed && moved < space.parameters()[other].values.size()) {
            row[other] = static_cast<ValueIndex>(moved);
            if (space.valid(row)) {
                return true;
            }
            row[other] = kept;
        }
    }
    return false;
}

} // namespace

std::size_t RowHash::operator()(const Row& row) const {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(row.data()), row.size() * sizeof(ValueIndex)});
}

std::optional<double> number_of(const Value& value) {
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
        return static_cast<double>(*whole);
    }
    const auto* real = std::get_if<double>(&value);
    return real != nullptr && std::isfinite(*real) ? std::optional(*real) : std::nullopt;
}

std::optional<Row> Shuffle::next() {
    if (!space_.listed()) {
        if (batch_.empty()) {
            batch_ = space_.sample(512, random_);
            std::ranges::shuffle(batch_, random_);
        }
        if (batch_.empty()) {
            return std::nullopt;
        }
        Row row = std::move(batch_.back());
        batch_.pop_back();
        return row;
    }
    if (order_.ended()) {
        return std::nullopt;
    }
    const RowView row = space_.row(order_.next(random_));
    return Row(row.begin(), row.end());
}

std::vector<Row> neighbours(const Space& space, const Row& row, Random& random) {
    std::vector<std::size_t> free;
    for (std::size_t parameter = 0; parameter < row.size(); ++parameter) {
        if (space.parameters()[parameter].values.size() > 1) {
            free.push_back(parameter);
        }
    }
    std::vector<Row> found;
    Row changed;
    for (const std::size_t parameter : free) {
        const std::size_t count = space.parameters()[parameter].values.size();
        const std::size_t own = row[parameter];
        for (std::size_t step = 1; step<count; step += count> longest_full_list ? step : 1) {
            for (const std::size_t value : {own + step, own - step}) {
                if (value >= count) {
                    continue;
                }
                changed = row;
                changed[parameter] = static_cast<ValueIndex>(value);
                if (space.valid(changed) || mend(space, changed, free, parameter, random)) {
                    found.push_back(changed);
                }
            }
        }
    }
    return found;
}

} // namespace gputune::searching
