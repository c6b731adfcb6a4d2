#include "profiler/verify/patterns.hpp"

#include "profiler/verify/allowance.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gputune {
namespace {

constexpr double by_chance = 8;
constexpr double enough_for_a_mean = 32;
constexpr double standard_errors = 4;

class PatternFinder {
public:
    using Finding = std::optional<std::string>;

    PatternFinder(const std::string& name, const Buffer& buffer, const Expected& expected,
                  const ErrorTally<double>& errors)
        : name_(name), buffer_(buffer), expected_(expected), summary_(expected.summary), errors_(errors),
          count_(std::max<double>(summary_.totals.changed, 1)), narrow_(precision_of(buffer, expected).is_narrow) {}

    [[nodiscard]] Finding skipped_update() const {
        if (sum(tally::stuck) <= by_chance + 4 * sum(tally::rounded)) {
            return std::nullopt;
        }
        return fmt::format("{:.0f} elements of {} keep their fill, but {} changes them", sum(tally::stuck), name_,
                           expected_.source);
    }

    /// Arithmetic in 16 bits changes the last place of many results. In an update it may show in only the smallest.
    [[nodiscard]] Finding isolated_errors() const {
        const double large = count_ * summary_.large_share;
        if (!narrow_ || summary_.is_update || large < 2 * by_chance || sum(tally::beyond_float) == 0 ||
            sum(tally::rounded) >= large / 16) {
            return std::nullopt;
        }
        return fmt::format("{:.0f} elements of {} differ from what {} gives by far more than the rest do",
                           sum(tally::beyond_float), name_, expected_.source);
    }

    /// Noise from cancellation that ruins the smallest elements also shows in those that are a little larger.
    [[nodiscard]] Finding ruined_small_elements() const {
        const double lost = sum(tally::lost);
        // Before each element's sensitivity is known, noise in other elements could stand in, so it must be common.
        const bool confined = buffer_.rounding
                                  ? errors_.largest(tally::noisy_error) < errors_.largest(tally::lost_error) / 4
                                  : sum(tally::noisy) < 16 * lost;
        // Where it ruins very many, it also puts some only just beyond their own allowance.
        const bool abrupt = !narrow_ && lost >= 256 && sum(tally::floored) - lost < lost / 128;
        // Among few elements, there may be none of the size that shows it.
        if (lost < std::min(by_chance, 256 / count_) || !(confined || abrupt)) {
            return std::nullopt;
        }
        return fmt::format("{:.0f} small elements of {} differ by up to {:.3g} from what {} gives, although the larger "
                           "ones show no such rounding",
                           lost, name_, errors_.largest(tally::lost_error), expected_.source);
    }

    /// A few in any large output lean by chance, where terms cancel or a sensitivity was measured too low.
    [[nodiscard]] Finding leaning_small_elements() const {
        const double floored = sum(tally::floored);
        if (!narrow_ || floored < std::max(enough_for_a_mean, count_ / 1024) ||
            std::fabs(sum(tally::floored_outward)) <= 0.9 * floored) {
            return std::nullopt;
        }
        return fmt::format(
            "{:.0f} small elements of {} are {} zero than what {} gives, by more than their own rounding", floored,
            name_, sum(tally::floored_outward) > 0 ? "further from" : "nearer to", expected_.source);
    }

    [[nodiscard]] Finding bias() const {
        const Rounding rounding = buffer_.rounding.value_or(Rounding{});
        const double count = count_ * summary_.held_share;
        // Storing by truncation gives 0.5. A factor that was rounded to 16 bits can give more, and is not a bug. It
        // moves
        // results outward or inward, so it explains no more than that of a bias that is upward or downward.
        const double of_a_factor = narrow_ && may_be_a_factor(count)
                                       ? std::min(summary_.mantissa_mean / 2, std::fabs(sum(tally::outward)) / count)
                                       : 0;
        for (const tally::Sum direction : {tally::outward, tally::upward}) {
            const double mean = sum(direction) / count;
            const double variance = variance_about(mean, count);
            // Rounded constants that are added shift each result by another number of last places. A wrong last bit
            // scatters by no more than 0.25.
            const double of_offsets = rounding.rounds_on_the_way ? std::clamp(variance - 0.25, 0.0, 0.3) : 0;
            const double usual = std::max(of_a_factor, 0.42 + of_offsets);
            const double of_noise = rounding.may_drift ? rounding.bias_ulps : std::min(rounding.bias_ulps, variance);
            if (count >= enough_for_a_mean &&
                std::fabs(mean) > usual + of_noise + standard_errors * std::sqrt(variance / count)) {
                const bool outward = direction == tally::outward;
                return fmt::format("{} is biased: on average it is {} what {} gives, by {:.1f} of its last places or "
                                   "more; if that is meant, write a `tolerance`",
                                   name_,
                                   mean > 0 ? (outward ? "further from zero than" : "above")
                                            : (outward ? "nearer to zero than" : "below"),
                                   expected_.source, std::fabs(mean));
            }
        }
        return std::nullopt;
    }

    /// Only measuring can show whether the truth leaves room for arithmetic in 16 bits.
    [[nodiscard]] Finding unexplained_noise() const {
        if (!narrow_ || expected_.fill || buffer_.rounding ||
            (sum(tally::beyond_float) == 0 && sum(tally::noisy) + sum(tally::lost) <= count_ / 64)) {
            return std::nullopt;
        }
        return fmt::format("{} differs from what {} gives by more than storing it explains", name_, expected_.source);
    }

private:
    [[nodiscard]] double sum(tally::Sum which) const { return errors_.sums[which]; }
    /// Of the errors in units of bias, given their mean in one direction.
    [[nodiscard]] double variance_about(double mean, double count) const {
        return std::max(sum(tally::bias_squares) / count - mean * mean, 0.0);
    }

    /// In last places, the error from a factor grows with the mantissa, and that from a wrong last bit does not. True
    /// where there are too few elements to tell.
    [[nodiscard]] bool may_be_a_factor(double count) const {
        const double mean = sum(tally::outward) / count;
        const double if_factor = mean * summary_.mantissa_variance / summary_.mantissa_mean;
        const double covariance = sum(tally::outward_by_mantissa) / count - mean * summary_.mantissa_mean;
        const double variance = variance_about(mean, count);
        const double uncertainty = std::sqrt(variance * summary_.mantissa_variance / count) / std::fabs(if_factor);
        return !(covariance / if_factor < std::min(0.5, 1 - standard_errors * uncertainty));
    }

    const std::string& name_;
    const Buffer& buffer_;
    const Expected& expected_;
    const Summary& summary_;
    const ErrorTally<double>& errors_;
    double count_; ///< Of the elements that the truth changes.
    bool narrow_;
};

} // namespace

std::optional<std::string> find_pattern(const std::string& name, const Buffer& buffer, const Expected& expected,
                                        const ErrorTally<double>& errors) {
    const PatternFinder finder(name, buffer, expected, errors);
    for (const auto find :
         {&PatternFinder::skipped_update, &PatternFinder::isolated_errors, &PatternFinder::ruined_small_elements,
          &PatternFinder::leaning_small_elements, &PatternFinder::bias, &PatternFinder::unexplained_noise}) {
        if (auto finding = (finder.*find)()) {
            return finding;
        }
    }
    return std::nullopt;
}

} // namespace gputune
