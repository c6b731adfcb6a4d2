#include "tests/tuner/search/rig.hpp"

#include "profiler/base/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace gputune {

Space space_from(const std::vector<std::pair<std::string, std::string>>& lists,
                 const std::vector<std::string>& constraints, SpaceLimits limits) {
    std::vector<Parameter> parameters;
    parameters.reserve(lists.size());
    for (const auto& [name, values] : lists) {
        parameters.push_back({name, Expression(values, name).values({})});
    }
    std::vector<Expression> expressions;
    expressions.reserve(constraints.size());
    for (const std::string& constraint : constraints) {
        expressions.emplace_back(constraint, "constraint");
    }
    return {parameters, expressions, {}, limits};
}

Space bowl_space() {
    return space_from({{"X", "range(1, 17)"},
                       {"Y", "[2**i for i in range(8)]"},
                       {"Z", "range(1, 9)"},
                       {"MODE", "['a', 'b', 'c', 'd']"}});
}

std::int64_t setting_of(const Config& config, std::string_view name) {
    return std::get<std::int64_t>(*find_setting(config, name));
}

double bowl_time(const Config& config) {
    const auto away = [&](std::string_view name, double best) {
        return std::abs(std::log(static_cast<double>(setting_of(config, name)) / best));
    };
    const bool best_mode = *find_setting(config, "MODE") == Value("b");
    return std::exp(0.5 * away("X", 12) + 0.2 * away("Y", 4) + 0.3 * away("Z", 3)) * (best_mode ? 1 : 1.3);
}

Config bowl_config(std::int64_t x, std::int64_t y, std::int64_t z, const std::string& mode) {
    return {{"X", x}, {"Y", y}, {"Z", z}, {"MODE", mode}};
}

std::string bowl_recording(const std::function<double(const Config&)>& time_of, unsigned order,
                           const std::string& card) {
    const Space space = bowl_space();
    std::vector<std::string> rows;
    for (std::size_t index = 0; index < space.size(); ++index) {
        const Config config = space.config(space.row(index));
        const double time = time_of(config);
        rows.push_back(fmt::format(
            R"("{}": {{"X": {}, "Y": {}, "Z": {}, "MODE": "{}", "time": {}, "times": [{}, {}, {}], "compile_time": {}}})",
            index, setting_of(config, "X"), setting_of(config, "Y"), setting_of(config, "Z"),
            to_string(config[3].value), time, time * 1.06, time, time * 1.001, 100 * time));
    }
    std::ranges::shuffle(rows, std::mt19937(order));
    std::string text = R"({"kernel_name": "bowl", "device_name": ")" + card +
                       R"(", "tune_params_keys": ["X", "Y", "Z", "MODE"], "cache": {)";
    for (const std::string& row : rows) {
        text += row + ",";
    }
    text.back() = '}';
    return text + "}";
}

SearchResult Rig::run(const Space& space, const SearchOptions& options, const SearchProblem& problem) {
    return search(space, *this, problem, options,
                  [&](const Trial& trial, const Progress& progress) { heard.emplace_back(trial, progress); });
}

std::size_t Rig::tried_until_led_by(const Config& config) const {
    for (const auto& [trial, progress] : heard) {
        if (progress.leader == config) {
            return progress.tried;
        }
    }
    return 2 * launches.size();
}

std::vector<Trial> Rig::new_trials() const {
    std::vector<Trial> trials;
    for (const auto& [trial, progress] : heard) {
        if (progress.phase != Phase::reuse) {
            trials.push_back(trial);
        }
    }
    return trials;
}

void Rig::submit(Visit visit) {
    Trial trial{.config = visit.config};
    const auto [launched, first_visit] = launches.try_emplace(to_string(visit.config), 0);
    trial.compile_ms = first_visit ? compile_ms : 0;
    double time_ms = time_of_(visit.config) * std::exp(noise * std::normal_distribution<double>()(random));
    if (!device_speeds.empty()) {
        trial.device = visit.device.value_or(random() % device_speeds.size());
        time_ms *= device_speeds[trial.device];
    }
    trial.samples_ms = take_samples(visit.sampling, [&](int count) {
        trial.launches += count;
        return std::vector<double>(count, time_ms);
    });
    trial.time_ms = median(trial.samples_ms);
    trial.score = trial.time_ms;
    if (tamper) {
        tamper(visit, trial);
    }
    launched->second += trial.launches;
    pending_.emplace(now_ms_ + trial.compile_ms + trial.launches * time_ms, std::move(trial));
    most_pending = std::max(most_pending, pending_.size());
    visits.push_back(std::move(visit));
}

Trial Rig::next() {
    auto ended = pending_.extract(pending_.begin());
    now_ms_ = ended.key();
    return std::move(ended.mapped());
}

} // namespace gputune
