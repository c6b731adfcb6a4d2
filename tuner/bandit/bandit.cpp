#include "tuner/bandit/bandit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace gputune {
namespace {

/// A prior for the noise, until there are a few repeated samples.
constexpr double assumed_noise = 0.02;
/// A sample more than this many standard deviations from its arm's mean is an outlier.
constexpr double disturbance = 4;
/// The share of the best arm's time that may be spent on retrying slower arms.
constexpr double second_chance_share = 0.015;
/// The confidence threshold, in standard errors of a difference: about 97.5%, one-sided.
constexpr double race_confidence = 2;

bool measured(const ArmRecord& arm) {
    return arm.count > 0 && !arm.retired;
}

bool untried(const ArmRecord& arm) {
    return arm.count == 0 && !arm.retired;
}

} // namespace

Bandit::Bandit(std::size_t arms, BanditOptions options)
    : options_(options), arms_(arms), errors_(arms), untried_(arms) {}

std::optional<std::size_t> Bandit::choose() {
    if (const std::optional<std::size_t> arm = next_untried()) {
        return arm;
    }
    const double width = noise() * std::sqrt(2 * std::log(total_count_ + 1));
    std::optional<std::size_t> chosen;
    double lowest = std::numeric_limits<double>::infinity();
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
        const double bound = arms_[arm].mean - width * errors_[arm];
        if (bound < lowest && measured(arms_[arm])) {
            lowest = bound;
            chosen = arm;
        }
    }
    if (!chosen || !options_.robust) {
        return chosen;
    }
    credit_ += second_chance_share;
    if (const std::optional<std::size_t> doubted = credit_ > 0 ? second_chance(*chosen) : std::nullopt) {
        // Every retry has a minimum cost, so that the confidence bound still makes most choices.
        credit_ -= std::max(std::expm1(std::min(arms_[*doubted].mean - arms_[*chosen].mean, 10.0)), 0.1);
        return doubted;
    }
    return chosen;
}

std::optional<std::size_t> Bandit::next_untried() {
    // An arm that is chosen but never reported must not block the others.
    const bool first_pass = cursor_ < arms_.size() || total_count_ == 0;
    if (untried_ == 0 || (!first_pass && ++choices_ % 16 != 0)) {
        return std::nullopt;
    }
    while (!untried(arms_[cursor_ % arms_.size()])) {
        ++cursor_;
    }
    return cursor_++ % arms_.size();
}

std::optional<std::size_t> Bandit::second_chance(std::size_t leader) const {
    std::optional<std::size_t> chosen;
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
        // Every arm is retried eventually, but cheap arms with few samples come first.
        const auto count = static_cast<double>(arms_[arm].count);
        const double evidence = count * count * (arms_[arm].mean - arms_[leader].mean + 0.5);
        if (evidence < least && arm != leader && measured(arms_[arm])) {
            least = evidence;
            chosen = arm;
        }
    }
    return chosen;
}

void Bandit::report(std::size_t arm, double cost) {
    if (!std::isfinite(cost) || cost <= 0) {
        retire(arm);
        return;
    }
    ArmRecord record = arms_.at(arm);
    double value = std::log(cost);
    if (options_.robust && record.count > 0) {
        const double limit = disturbance * noise();
        if (record.count <= 2 && value < record.mean - limit) {
            record = {.retired = record.retired};
        } else {
            value = std::min(value, record.mean + limit);
        }
    }
    const double step = value - record.mean;
    record.count += 1;
    record.mean += step / static_cast<double>(record.count);
    record.squares += step * (value - record.mean);
    replace(arm, record);
}

void Bandit::retire(std::size_t arm) {
    ArmRecord record = arms_.at(arm);
    record.retired = true;
    replace(arm, record);
}

void Bandit::restore(std::size_t arm, const ArmRecord& record) {
    const bool sound = record.count > 0 && std::isfinite(record.mean + record.squares) && record.squares >= 0;
    replace(arm, sound ? record : ArmRecord{.retired = record.retired});
}

void Bandit::replace(std::size_t arm, const ArmRecord& record) {
    const auto degrees = [](const ArmRecord& of) { return std::max(static_cast<double>(of.count) - 1, 0.0); };
    ArmRecord& old = arms_.at(arm);
    untried_ = untried_ + (untried(record) ? 1 : 0) - (untried(old) ? 1 : 0);
    total_count_ += static_cast<double>(record.count) - static_cast<double>(old.count);
    total_squares_ += record.squares - old.squares;
    degrees_ += degrees(record) - degrees(old);
    errors_[arm] = record.count == 0 ? 0 : 1 / std::sqrt(static_cast<double>(record.count));
    old = record;
}

std::optional<std::size_t> Bandit::best() const {
    std::optional<std::size_t> best;
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
        if (measured(arms_[arm]) && (!best || arms_[arm].mean < arms_[*best].mean)) {
            best = arm;
        }
    }
    return best;
}

std::optional<std::size_t> Bandit::challenger(double tolerance) const {
    const std::optional<std::size_t> leader = best();
    if (!leader) {
        return std::nullopt;
    }
    const double width = race_confidence * noise();
    std::optional<std::size_t> chosen;
    double lowest = arms_[*leader].mean - tolerance;
    for (std::size_t arm = 0; arm < arms_.size(); ++arm) {
        const double bound = arms_[arm].mean - width * std::hypot(errors_[arm], errors_[*leader]);
        if (arm != *leader && measured(arms_[arm]) && bound < lowest) {
            lowest = bound;
            chosen = arm;
        }
    }
    return chosen;
}

double Bandit::cost(std::size_t arm) const {
    return std::exp(arms_.at(arm).mean);
}

double Bandit::noise() const {
    const double assumed = degrees_ < 4 ? assumed_noise * assumed_noise : 0;
    const double variance = (std::max(total_squares_, 0.0) + assumed) / (degrees_ < 4 ? degrees_ + 1 : degrees_);
    return std::max(std::sqrt(variance), options_.noise_floor);
}

} // namespace gputune
