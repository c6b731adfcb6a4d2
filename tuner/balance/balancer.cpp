#include "tuner/balance/balancer.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gputune {
namespace {

constexpr double balanced_within = 0.05;
constexpr int strikes_to_drop = 3;
constexpr double least_gain = 0.25;
/// The share that a dropped device gets when it is retried. It is small, since the device is probably still slow.
constexpr double trial_share = 0.01;

double sum_of(const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

} // namespace

double imbalance_of(std::span<const double> times) {
    double least = INFINITY;
    double most = 0;
    for (const double time : times) {
        least = time > 0 ? std::min(least, time) : least;
        most = std::max(most, time);
    }
    return most > 0 ? 1 - least / most : 0;
}

Balancer::Balancer(std::size_t devices, std::int64_t units) : units_(units), members_(devices), portions_(devices) {
    divide();
}

void Balancer::start_from(std::span<const double> shares) {
    for (std::size_t device = 0; device < std::min(shares.size(), members_.size()); ++device) {
        if (std::isfinite(shares[device]) && shares[device] > 0) {
            members_[device].weight = shares[device];
        } else {
            send_to_rest(members_[device]);
        }
    }
    divide();
}

std::vector<double> Balancer::shares() const {
    std::vector<double> shares;
    shares.reserve(portions_.size());
    for (const Portion& portion : portions_) {
        shares.push_back(static_cast<double>(portion.count) / static_cast<double>(units_));
    }
    return shares;
}

void Balancer::lose(std::size_t device) {
    members_.at(device) = {.lost = true, .weight = 0};
    settled_ = false;
    best_ = {};
    divide();
}

bool Balancer::any_left() const {
    return !std::ranges::all_of(members_, &Member::lost);
}

void Balancer::report(std::span<const double> times) {
    std::vector<double> speeds(members_.size());
    std::vector<double> counted(members_.size());
    std::vector<std::size_t> failed;
    for (std::size_t device = 0; device < members_.size(); ++device) {
        if (portions_[device].count == 0) {
            continue;
        }
        speeds[device] = static_cast<double>(portions_[device].count) / times[device];
        counted[device] = times[device];
        if (!std::isfinite(speeds[device]) || speeds[device] <= 0) {
            failed.push_back(device);
        }
    }
    if (!failed.empty() || !any_left()) {
        std::ranges::for_each(failed, [&](std::size_t device) { lose(device); });
        return;
    }
    if (const std::optional<std::vector<double>> earlier = best_.overrule(shares(), counted)) {
        go_back_to(*earlier);
        return;
    }
    const bool was_settled = settled_;
    settled_ = imbalance_of(counted) < balanced_within;
    // A settled split changes only after two unbalanced iterations, since one may be noise.
    if (!drop_straggler(counted, speeds) && !settled_ && !was_settled) {
        move_towards(speeds);
    }
    wake_rested();
    divide();
}

void Balancer::go_back_to(const std::vector<double>& shares) {
    for (std::size_t device = 0; device < members_.size(); ++device) {
        Member& member = members_[device];
        if (shares[device] > 0) {
            member = {.weight = shares[device], .next_rest = member.next_rest};
        } else if (member.weight > 0) {
            send_to_rest(member);
        }
    }
    settled_ = false;
    divide();
}

bool Balancer::drop_straggler(std::span<const double> times, const std::vector<double>& speeds) {
    const auto slowest = static_cast<std::size_t>(std::ranges::max_element(times) - times.begin());
    const double others = sum_of(speeds) - speeds[slowest];
    // If a device's time falls with its share, shrink the share instead of dropping the device.
    const double shrunk = static_cast<double>(portions_[slowest].count) / std::max(members_[slowest].last_count, 1.0);
    const bool yields = shrunk < 1 && times[slowest] < std::sqrt(shrunk) * members_[slowest].last_time;
    const bool hinders = others > 0 && times[slowest] > static_cast<double>(units_) / others && !yields;
    for (std::size_t device = 0; device < members_.size(); ++device) {
        Member& member = members_[device];
        member.strikes = hinders && device == slowest ? member.strikes + 1 : 0;
        member.last_count = static_cast<double>(portions_[device].count);
        member.last_time = times[device];
    }
    if (members_[slowest].strikes < strikes_to_drop) {
        return false;
    }
    send_to_rest(members_[slowest]);
    return true;
}

void Balancer::move_towards(const std::vector<double>& speeds) {
    const std::vector<double> now = shares();
    const double total = sum_of(speeds);
    double along = 0;
    double last_length = 0;
    for (std::size_t device = 0; device < members_.size(); ++device) {
        along += (speeds[device] / total - now[device]) * members_[device].last_step;
        last_length += members_[device].last_step * members_[device].last_step;
    }
    // A small step back is convergence. One that undoes most of the last is an oscillation, or noise.
    if (along < -last_length / 2) {
        gain_ = std::max(gain_ / 2, least_gain);
    } else if (along > 0) {
        gain_ = std::min(gain_ * 2, 1.0);
    }
    for (std::size_t device = 0; device < members_.size(); ++device) {
        members_[device].last_step = gain_ * (speeds[device] / total - now[device]);
        members_[device].weight = now[device] + members_[device].last_step;
    }
}

void Balancer::send_to_rest(Member& member) {
    constexpr std::int64_t longest_rest = 1024;
    member = {.weight = 0, .rest = member.next_rest + 1, .next_rest = std::min(2 * member.next_rest, longest_rest)};
    settled_ = false;
}

void Balancer::wake_rested() {
    for (Member& member : members_) {
        const bool wakes = member.rest == 1;
        member.rest = std::max<std::int64_t>(member.rest - 1, 0);
        if (wakes) {
            member.weight = trial_share;
            member.strikes = strikes_to_drop - 1;
            settled_ = false;
        }
    }
}

void Balancer::divide() {
    const auto working = [](const Member& member) { return member.weight > 0; };
    if (std::ranges::none_of(members_, working)) {
        for (Member& member : members_) {
            member = {.lost = member.lost, .weight = member.lost ? 0.0 : 1.0};
        }
    }
    double total = 0;
    for (const Member& member : members_) {
        total += member.weight;
    }
    // Give each device at least one unit if possible, since an idle device's speed cannot be measured.
    std::int64_t later = std::ranges::count_if(members_, working);
    std::int64_t first = 0;
    double reached = 0;
    for (std::size_t device = 0; device < members_.size(); ++device) {
        std::int64_t end = first;
        if (working(members_[device])) {
            members_[device].weight /= total;
            reached += members_[device].weight;
            --later;
            const std::int64_t least = std::min(first + 1, units_);
            const auto wanted =
                static_cast<std::int64_t>(std::min(reached * static_cast<double>(units_) + 0.5, 0x1p62));
            end = later == 0 ? units_ : std::clamp(wanted, least, std::max(least, units_ - later));
        }
        portions_[device] = {first, end - first};
        first = end;
    }
}

} // namespace gputune
