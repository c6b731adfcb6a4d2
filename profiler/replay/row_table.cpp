#include "profiler/replay/row_table.hpp"

#include "profiler/job/expression/lexer.hpp"

#include <algorithm>
#include <numeric>

namespace gputune {
namespace {

/// Parses text that is a number's canonical spelling. "1_16" and "1.10" stay text: other spellings would collide.
std::optional<Value> quoted_number(const Value& value) {
    const auto* text = std::get_if<std::string>(&value);
    const std::optional<Value> number = text != nullptr ? number_spelt(*text) : std::nullopt;
    return number && to_string(*number) == *text ? number : std::nullopt;
}

void join_rows(RecordedRow& row, RecordedRow later) {
    if (row.status == Status::ok && later.status == Status::ok) {
        row.launches_ms.insert(row.launches_ms.end(), later.launches_ms.begin(), later.launches_ms.end());
    } else if (row.status != Status::wrong && (later.status == Status::ok || later.status == Status::wrong)) {
        row = std::move(later);
    }
}

} // namespace

RowTable::RowTable(const std::vector<std::string>& names) : names_(names), numbers_(names.size()) {}

void RowTable::add_value(std::size_t parameter, const Value& value) {
    auto& numbers = numbers_[parameter];
    cells_.push_back(numbers.try_emplace(value, numbers.size()).first->second);
}

void RowTable::move_into(Recording& recording) {
    const std::size_t width = names_.size();
    bool any_quoted = false;
    for (std::size_t column = 0; column < width; ++column) {
        Parameter& parameter = recording.parameters.emplace_back(Parameter{.name = names_[column]});
        std::vector<std::uint32_t> positions(numbers_[column].size());
        std::multimap<Value, std::uint32_t> sorted;
        for (const auto& [value, number] : numbers_[column]) {
            // Writers spell one value as 4, as 4.0 or as "4".
            const std::optional<Value> unquoted = quoted_number(value);
            sorted.emplace(whole_as_integer(unquoted.value_or(value)), number);
            any_quoted = any_quoted || unquoted;
        }
        for (const auto& [value, number] : sorted) {
            if (parameter.values.empty() || parameter.values.back() != value) {
                parameter.values.push_back(value);
            }
            positions[number] = parameter.values.size() - 1;
        }
        for (std::size_t cell = column; cell < cells_.size(); cell += width) {
            cells_[cell] = positions[cells_[cell]];
        }
    }
    if (any_quoted) {
        // A store may hold this file's trials with those values as text. A new fingerprint keeps the two sets apart.
        recording.fingerprint = Hasher().add(recording.fingerprint).add("unquoted").finish();
    }
    const auto cells_of = [&](std::size_t row) { return std::span(cells_).subspan(row * width, width); };
    std::vector<std::size_t> order(rows_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::ranges::lexicographical_compare, cells_of);
    for (const std::size_t row : order) {
        const auto cells = cells_of(row);
        if (!recording.rows.empty() && std::ranges::equal(cells, recording.positions_of(recording.rows.size() - 1))) {
            join_rows(recording.rows.back(), std::move(rows_[row]));
        } else {
            recording.positions.insert(recording.positions.end(), cells.begin(), cells.end());
            recording.rows.push_back(std::move(rows_[row]));
        }
    }
}

} // namespace gputune
