#include "tuner/search/stopping.hpp"

#include <algorithm>
#include <cmath>

namespace gputune::searching {
namespace {

constexpr double least_patience = 24;
/// Patience stops growing at this size: the trials needed grow with the number of parameters, not with the space.
constexpr double largest_size = 6400;

} // namespace

StopRule::StopRule(double space_size, std::size_t compilers, double patience)
    // Parallel trials are cheap and cannot learn from each other, so a pool of compilers gets more of them.
    : patience_(std::max(patience * std::sqrt(std::min(space_size, largest_size)), least_patience) +
                3 * (static_cast<double>(compilers) - 1)) {}

void StopRule::add(const Trial& first_visit) {
    effort_ += first_visit.status == Status::limits ? 0.1 : 1;
    if (first_visit.status == Status::ok && first_visit.score < best_ * (1 - least_gain)) {
        best_ = first_visit.score;
        effort_at_gain_ = effort_;
    }
}

double StopRule::allowance() const {
    return effort_at_gain_ + (std::isfinite(best_) ? patience_ : 2 * patience_);
}

double StopRule::fraction() const {
    return effort_ / allowance();
}

double StopRule::trials_left() const {
    return allowance() - effort_;
}

} // namespace gputune::searching
