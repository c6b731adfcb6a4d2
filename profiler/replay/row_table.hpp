#pragma once

#include "profiler/replay/recording.hpp"

#include <map>

namespace gputune {

/// Gathers a recording's rows in the file's order, and then sorts them.
class RowTable {
public:
    explicit RowTable(const std::vector<std::string>& names);

    /// Call it for each parameter in turn, and then `add_row`.
    void add_value(std::size_t parameter, const Value& value);
    void add_row(RecordedRow row) { rows_.push_back(std::move(row)); }
    /// Merges rows of the same configuration: their launches are concatenated, and any wrong result marks it as wrong.
    void move_into(Recording& recording);

private:
    std::vector<std::string> names_;
    std::vector<std::map<Value, std::uint32_t>> numbers_; ///< Each parameter's values, numbered as they first came.
    std::vector<std::uint32_t> cells_;
    std::vector<RecordedRow> rows_;
};

} // namespace gputune
