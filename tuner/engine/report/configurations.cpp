#include "tuner/engine/report/configurations.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>

namespace gputune {
namespace {

class Causes {
public:
    std::uint16_t number_of(const TrialView& trial) {
        constexpr std::size_t most = 1000;
        shape_ = name_of(trial.status);
        if (numbers_.size() < most) {
            std::ranges::copy_if(
                trial.reason.substr(0, trial.reason.find('\n')), std::back_inserter(shape_),
                [](char letter) { return (letter < '0' || letter > '9') && letter != '.' && letter != '-'; });
        }
        return numbers_.try_emplace(shape_, static_cast<std::uint16_t>(numbers_.size())).first->second;
    }

private:
    std::unordered_map<std::string, std::uint16_t> numbers_;
    std::string shape_;
};

} // namespace

ConfigSummary merge_visits(std::span<ConfigSummary> visits) {
    const RowId first = visits.front().first_trial;
    const auto wrong = std::ranges::find(visits, Status::wrong, &ConfigSummary::status);
    ConfigSummary merged = wrong != visits.end() ? *wrong : visits.back();
    if (merged.status == Status::ok && visits.size() > 1) {
        const auto failed =
            std::ranges::partition(visits, [](const auto& visit) { return visit.status == Status::ok; });
        const auto middle = visits.begin() + (failed.begin() - visits.begin()) / 2;
        std::ranges::nth_element(visits.begin(), middle, failed.begin(), {}, &ConfigSummary::score);
        merged = *middle;
    }
    merged.first_trial = first;
    merged.visits = static_cast<std::uint32_t>(visits.size());
    return merged;
}

std::uint64_t config_key(std::string_view json) {
    return std::hash<std::string_view>{}(json);
}

std::vector<ConfigSummary> summarise_configurations(const Store& store, RowId context) {
    const StatusCounts counts = count_trials(store, context);
    std::vector<ConfigSummary> visits;
    visits.reserve(std::reduce(counts.begin(), counts.end()));
    Causes causes;
    scan_context(store, context, TrialColumns::to_score, [&](const TrialView& trial) {
        visits.push_back({config_key(trial.config), trial.id, trial.id, trial.time_ms, trial.score, 1,
                          trial.status == Status::ok ? std::uint16_t{0} : causes.number_of(trial), trial.status});
    });
    std::ranges::sort(visits, {}, [](const ConfigSummary& visit) { return std::pair(visit.key, visit.first_trial); });

    auto kept = visits.begin();
    for (auto begin = visits.begin(); begin != visits.end();) {
        const auto end = std::find_if(begin, visits.end(), [&](const auto& visit) { return visit.key != begin->key; });
        *kept++ = merge_visits({begin, end});
        begin = end;
    }
    visits.erase(kept, visits.end());
    return visits;
}

} // namespace gputune
