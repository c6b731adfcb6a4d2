#include "tuner/search/observations.hpp"

#include "profiler/base/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

constexpr std::size_t most_contenders = 24;
/// The penalty, in standard errors, that favours a well-measured arm over a lucky one.
constexpr double caution = 0.5;

/// A standard deviation that one disturbed visit cannot inflate. `assumed` counts as one more deviation.
double robust_spread(std::vector<double> deviations, double assumed) {
    for (double& deviation : deviations) {
        deviation = 1.48 * std::abs(deviation);
    }
    deviations.push_back(assumed);
    return std::max(median(deviations), 1e-3);
}

} // namespace

std::size_t Observations::entry_of(const Config& config) {
    const std::optional<Row> row = space_.row_of(config);
    const std::size_t index = row ? by_row_.try_emplace(*row, entries_.size()).first->second
                                  : std::ranges::find(entries_, config, &Entry::config) - entries_.begin();
    if (index == entries_.size()) {
        entries_.push_back({.config = row ? space_.config(*row) : config, .row = row});
    }
    return index;
}

void Observations::record(std::size_t index, const Trial& trial) {
    Entry& entry = entries_[index];
    entry.pending = std::max(entry.pending - 1, 0);
    if (!entry.ended) {
        entry.ended = true;
        entry.compile_ms = trial.compile_ms;
        entry.launch_ms = trial.status == Status::ok ? trial.time_ms : 0;
        for (const StepFacts& step : trial.steps) {
            const Resources& used = step.resources;
            const double spilled = used.spill_bytes > 0 ? static_cast<double>(used.local_bytes) / 4 : 0;
            entry.registers_wanted =
                std::max(entry.registers_wanted, used.registers > 0 ? used.registers + spilled : 0);
        }
        ended_.push_back(index);
    }
    // Wrong output is recorded by identity, since the same code is wrong under any configuration.
    if (!entry.arm && (trial.status == Status::ok || trial.status == Status::wrong)) {
        entry.arm = trial.identity.empty() ? arms_.size()
                                           : by_identity_.try_emplace(trial.identity, arms_.size()).first->second;
        if (entry.arm == arms_.size()) {
            arms_.push_back({.entry = index});
        }
    }
    if (!entry.arm) {
        return;
    }
    Arm& arm = arms_[*entry.arm];
    if (trial.status != Status::ok) {
        arm.failed = true;
        if (std::erase(contenders_, *entry.arm) > 0) {
            rank_all();
        }
        return;
    }
    if (arm.failed || (trial.reused && !arm.readings.empty())) {
        return;
    }
    arm.steps = trial.steps;
    arm.readings.push_back({.value = std::log(trial.score),
                            .time_ms = trial.time_ms,
                            .samples = trial.samples_ms.size(),
                            .device = trial.device < device_bias_.size() ? trial.device : 0,
                            .brief = trial.samples_ms.size() == 1});
    if (arm.readings.size() == 2) {
        revisited_.push_back(*entry.arm);
    }
    if (arm.readings.size() >= 2) {
        const std::vector<std::optional<double>> before = device_bias_;
        calibrate();
        // A change in a device's bias can bring back arms that had dropped out.
        const auto alike = [](std::optional<double> one, std::optional<double> other) {
            return std::abs(one.value_or(0) - other.value_or(0)) < 0.01;
        };
        if (!std::ranges::equal(before, device_bias_, alike)) {
            rank_all();
        }
    }
    if (std::ranges::find(contenders_, *entry.arm) == contenders_.end()) {
        contenders_.push_back(*entry.arm);
    }
    rank_contenders();
}

void Observations::forget_pending() {
    for (Entry& entry : entries_) {
        entry.pending = 0;
    }
}

void Observations::prefer(std::size_t entry) {
    if (const std::optional<std::size_t> arm = entries_[entry].arm) {
        arms_[*arm].entry = entry;
    }
}

std::optional<std::size_t> Observations::working_arm(std::size_t entry) const {
    const std::optional<std::size_t> arm = entries_[entry].arm;
    return arm && !arms_[*arm].failed ? arm : std::nullopt;
}

std::optional<std::size_t> Observations::leader() const {
    return contenders_.empty() ? std::nullopt : std::optional(contenders_.front());
}

std::vector<std::optional<double>> Observations::device_bias() const {
    std::vector<std::optional<double>> ratios = {1.0};
    for (const std::optional<double>& bias : std::span(device_bias_).subspan(1)) {
        ratios.push_back(bias ? std::optional(std::exp(*bias)) : std::nullopt);
    }
    return ratios;
}

std::vector<double> Observations::values_of(const Arm& arm, bool brief) const {
    std::vector<double> values;
    for (const Reading& reading : arm.readings) {
        if (reading.brief == brief) {
            values.push_back(reading.value - device_bias_[reading.device].value_or(0));
        }
    }
    return values;
}

Estimate Observations::estimate(std::size_t index) const {
    const Arm& arm = arms_[index];
    if (arm.readings.size() == 1) {
        const Reading& only = arm.readings.front();
        const double value = only.value - device_bias_[only.device].value_or(0);
        return only.brief ? Estimate{value - brief_bias_, brief_noise_} : Estimate{value, visit_noise_};
    }
    const std::vector<double> sustained = values_of(arm, false);
    if (sustained.empty()) {
        return {median(values_of(arm, true)) - brief_bias_, brief_noise_};
    }
    return {median(sustained), visit_noise_ / std::sqrt(sustained.size())};
}

double Observations::time_ms(std::size_t arm) const {
    const Reading& latest = arms_[arm].readings.back();
    return latest.time_ms * std::exp(estimate(arm).value - latest.value);
}

void Observations::calibrate() {
    std::vector<std::vector<double>> device_gaps(device_bias_.size());
    std::vector<double> brief_gaps;
    std::vector<double> steps;
    for (const std::size_t index : revisited_) {
        const Arm& arm = arms_[index];
        std::vector<double> at_home;
        for (const Reading& reading : arm.readings) {
            if (reading.device == 0 && !reading.brief) {
                at_home.push_back(reading.value);
            }
        }
        for (const Reading& reading : arm.readings) {
            if (!at_home.empty() && reading.device != 0 && !reading.brief) {
                device_gaps[reading.device].push_back(reading.value - median(at_home));
            }
        }
        const std::vector<double> sustained = values_of(arm, false);
        if (arm.readings.front().brief && !sustained.empty()) {
            brief_gaps.push_back(values_of(arm, true).front() - median(sustained));
        }
        for (std::size_t later = 1; later < sustained.size(); ++later) {
            steps.push_back((sustained[later] - sustained[later - 1]) / std::sqrt(2.0));
        }
    }
    for (std::size_t device = 1; device < device_bias_.size(); ++device) {
        if (!device_gaps[device].empty()) {
            device_bias_[device] = median(device_gaps[device]);
        }
    }
    visit_noise_ = robust_spread(steps, 0.01);
    if (!brief_gaps.empty()) {
        brief_bias_ = median(brief_gaps);
        for (double& gap : brief_gaps) {
            gap -= brief_bias_;
        }
        brief_noise_ = std::max(robust_spread(brief_gaps, 0.02), visit_noise_);
    }
}

void Observations::rank_all() {
    contenders_.clear();
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
        if (!arms_[arm].failed) {
            contenders_.push_back(arm);
        }
    }
    rank_contenders();
}

void Observations::rank_contenders() {
    std::vector<std::pair<double, std::size_t>> ranked;
    for (const std::size_t arm : contenders_) {
        const Estimate guess = estimate(arm);
        ranked.emplace_back(guess.value + caution * guess.error, arm);
    }
    std::ranges::sort(ranked);
    contenders_.resize(std::min(ranked.size(), most_contenders));
    for (std::size_t place = 0; place < contenders_.size(); ++place) {
        contenders_[place] = ranked[place].second;
    }
}

} // namespace gputune::searching
