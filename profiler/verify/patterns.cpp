#include "profiler/verify/mismatch.hpp"

#include "profiler/verify/expected.hpp"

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

    /// 16-bit arithmetic changes the last bit of many results. In an update, it may affect only the smallest ones.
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
        // Until sensitivities are measured, unrelated noise could mask the pattern, so real noise must be widespread.
        const bool confined = buffer_.rounding
                                  ? errors_.largest(tally::noisy_error) < errors_.largest(tally::lost_error) / 4
                                  : sum(tally::noisy) < 16 * lost;
        // Cancellation that ruins very many elements also puts some only just beyond their allowance.
        const bool abrupt = !narrow_ && lost >= 256 && sum(tally::floored) - lost < lost / 128;
        // A small output may have no elements of the size that shows the noise.
        if (lost < std::min(by_chance, 256 / count_) || !(confined || abrupt)) {
            return std::nullopt;
        }
        return fmt::format("{:.0f} small elements of {} differ by up to {:.3g} from what {} gives, although the larger "
                           "ones show no such rounding",
                           lost, name_, errors_.largest(tally::lost_error), expected_.source);
    }

    /// A few elements of any large output are biased by chance, where terms cancel or a sensitivity was underestimated.
    [[nodiscard]] Finding biased_small_elements() const {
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
        // moves results away from or towards zero, so it explains an upward or downward bias only to that extent.
        const double of_a_factor = narrow_ && may_be_a_factor(count)
                                       ? std::min(summary_.mantissa_mean / 2, std::fabs(sum(tally::outward)) / count)
                                       : 0;
        for (const tally::Sum direction : {tally::outward, tally::upward}) {
            const double mean = sum(direction) / count;
            const double variance = variance_about(mean, count);
            // Adding rounded constants shifts each result by a different number of ULPs. A wrong last bit gives a
            // variance of at most 0.25.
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

    /// Only a rounding measurement can show whether the reference allows for 16-bit arithmetic.
    [[nodiscard]] Finding unexplained_noise() const {
        if (!narrow_ || expected_.fill || buffer_.rounding ||
            (sum(tally::beyond_float) == 0 && sum(tally::noisy) + sum(tally::lost) <= count_ / 64)) {
            return std::nullopt;
        }
        return fmt::format("{} differs from what {} gives by more than storing it explains", name_, expected_.source);
    }

private:
    [[nodiscard]] double sum(tally::Sum which) const { return errors_.sums[which]; }
    /// The variance of the errors in units of bias, given their mean in one direction.
    [[nodiscard]] double variance_about(double mean, double count) const {
        return std::max(sum(tally::bias_squares) / count - mean * mean, 0.0);
    }

    /// Measured in ULPs, the error from a rounded factor grows with the mantissa, and the error from a wrong last bit
    /// does not. Returns true if there are too few elements to tell.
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
    double count_; ///< The number of elements that the reference changes.
    bool narrow_;
};

} // namespace

std::optional<std::string> find_pattern(const std::string& name, const Buffer& buffer, const Expected& expected,
                                        const ErrorTally<double>& errors) {
    const PatternFinder finder(name, buffer, expected, errors);
    for (const auto find :
         {&PatternFinder::skipped_update, &PatternFinder::isolated_errors, &PatternFinder::ruined_small_elements,
          &PatternFinder::biased_small_elements, &PatternFinder::bias, &PatternFinder::unexplained_noise}) {
        if (auto finding = (finder.*find)()) {
            return finding;
        }
    }
    return std::nullopt;
}

} // namespace gputune
