#include "profiler/replay/recording.hpp"

#include <algorithm>
#include <ranges>

namespace gputune {

std::span<const std::uint32_t> Recording::positions_of(std::size_t row) const {
    return std::span(positions).subspan(row * parameters.size(), parameters.size());
}

Config Recording::config(std::size_t row) const {
    Config config;
    config.reserve(parameters.size());
    for (const std::uint32_t position : positions_of(row)) {
        const Parameter& parameter = parameters[config.size()];
        config.push_back({parameter.name, parameter.values[position]});
    }
    return config;
}

std::vector<Config> Recording::configs() const {
    std::vector<Config> configs;
    configs.reserve(rows.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
        configs.push_back(config(row));
    }
    return configs;
}

std::optional<std::size_t> Recording::find(const Config& config) const {
    std::vector<std::uint32_t> wanted;
    for (const Parameter& parameter : parameters) {
        const Value* value = find_setting(config, parameter.name);
        const auto place = value != nullptr ? std::ranges::find(parameter.values, *value) : parameter.values.end();
        if (place == parameter.values.end()) {
            return std::nullopt;
        }
        wanted.push_back(place - parameter.values.begin());
    }
    const auto indices = std::views::iota(std::size_t{0}, rows.size());
    const auto place = std::ranges::partition_point(
        indices, [&](std::size_t index) { return std::ranges::lexicographical_compare(positions_of(index), wanted); });
    const bool found = place != indices.end() && std::ranges::equal(positions_of(*place), wanted);
    return found ? std::optional(*place) : std::nullopt;
}

} // namespace gputune
