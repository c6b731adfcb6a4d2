#include "tuner/balance/best_split.hpp"

#include <algorithm>
#include <utility>

namespace gputune {
namespace {

/// The gain needed to replace the best split. With a smaller margin, noise could lead to ever worse splits.
constexpr double clearly_faster = 0.02;
constexpr int slower_rounds_to_return = 3;
/// Enough iterations to rebalance after a change of load.
constexpr int rounds_to_adapt = 6;
/// Two, so that one disturbed iteration does not cost the best split.
constexpr int chances_on_return = 2;
constexpr std::int64_t longest_hold = 1024;
/// A device's load has changed if its time on the same split changes by this ratio.
constexpr double change_of_load = 1.2;

} // namespace

std::optional<std::vector<double>> BestSplit::overrule(std::vector<double> shares, std::span<const double> times) {
    const Round round{std::move(shares), {times.begin(), times.end()}, std::ranges::max(times)};
    const Round last = std::exchange(last_, round);
    if (++rounds_ == 1 || round.shares == first_.shares) {
        first_ = round;
    }
    behind_first_ = round.time > (1 + clearly_slower) * first_.time ? behind_first_ + 1 : 0;
    if (chances_ > 0) {
        return judge_return(round);
    }
    if (rounds_ >= first_due_ && behind_first_ >= rounds_to_adapt) {
        first_due_ = rounds_ + std::min(rounds_, longest_hold);
        rival_ = round;
        return return_to(first_);
    }
    if (hold_ > 0) {
        return goes_on_holding(round, last) ? std::optional(best_.shares) : std::nullopt;
    }
    // If the same split took a different time, the machine's load changed, so rescale the best split's time too.
    if (round.shares == last.shares) {
        best_.time *= round.time / last.time;
        rival_.time *= round.time / last.time;
    }
    return watch(round);
}

std::optional<std::vector<double>> BestSplit::watch(const Round& round) {
    if (best_.shares.empty() || round.shares == best_.shares || round.time < (1 - clearly_faster) * best_.time) {
        best_ = round;
    }
    slower_rounds_ = round.time > (1 + clearly_slower) * best_.time ? slower_rounds_ + 1 : 0;
    if (slower_rounds_ == 1 || round.time < rival_.time) {
        rival_ = round;
    }
    return slower_rounds_ < slower_rounds_to_return ? std::nullopt : std::optional(return_to(best_));
}

std::vector<double> BestSplit::return_to(const Round& earlier) {
    best_ = earlier;
    slower_rounds_ = 0;
    hold_ = 0;
    chances_ = chances_on_return;
    return best_.shares;
}

std::vector<double> BestSplit::judge_return(const Round& round) {
    if (round.time < (1 - clearly_faster) * rival_.time) {
        chances_ = 0;
        best_.time = round.time;
        usual_times_ = round.times;
        first_due_ = std::min(first_due_, rounds_ + least_spacing);
        hold_ = std::exchange(next_hold_, std::min(2 * next_hold_, longest_hold));
    } else if (--chances_ == 0) {
        best_ = rival_;
    }
    return best_.shares;
}

bool BestSplit::goes_on_holding(const Round& round, const Round& last) {
    for (std::size_t device = 0; device < usual_times_.size(); ++device) {
        double& usual = usual_times_[device];
        const auto [least, most] = std::minmax(round.times[device], last.times[device]);
        if (least > change_of_load * usual || most * change_of_load < usual) {
            best_ = round;
            hold_ = 0;
            return false;
        }
        usual += (last.times[device] - usual) / 4;
    }
    best_.time = std::ranges::max(usual_times_);
    return --hold_ > 0;
}

} // namespace gputune
