#include "profiler/measure/output_probe.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/base/statistics.hpp"

#include <algorithm>

namespace gputune {
namespace {

/// The median size of a normal error, in standard deviations.
constexpr double normal_median = 0.675;

/// The median of `term(index)` over a sample, leaving out what is not finite. Zero if nothing is left.
double pooled(std::size_t count, const auto& term) {
    std::vector<double> terms;
    for (std::size_t index = 0; index < count; ++index) {
        if (const double value = term(index); std::isfinite(value)) {
            terms.push_back(std::fabs(value));
        }
    }
    return terms.empty() ? 0 : median(std::move(terms));
}

} // namespace

void OutputProbe::for_each_element(const auto& fetch, const auto& update) {
    constexpr std::size_t piece = std::size_t{1} << 19U;
    for (std::size_t begin = 0; begin < wanted_.count(); begin += piece) {
        const std::size_t count = std::min(piece, wanted_.count() - begin);
        wanted_.fetch(begin, count);
        if (fill_) {
            fill_->fetch(begin, count);
        }
        fetch(begin, count);
        for_each_piece(count, piece / 16, [&](std::size_t first, std::size_t end) {
            for (std::size_t index = first; index < end; ++index) {
                const double value = update(index, sensitivity(begin + index));
                sensitivities_[begin + index] = in_floats_ ? pack_magnitude<float>(std::min<double>(value, 1e38))
                                                           : pack_magnitude(std::min(value, 1e307));
            }
        });
    }
}

OutputProbe::OutputProbe(Staged& staged, const PerturbableInputs& inputs, std::size_t index, const Expected& expected)
    : device_(staged.device()), inputs_(inputs), index_(index), output_(staged.outputs()[index]), expected_(expected),
      precision_(precision_of(output_.buffer, expected)), allowance_(allowance_for(output_.buffer, expected)),
      wanted_(device_, output_.buffer, expected.values.get(), expected.type, expected.count, unwritten()),
      in_floats_(fits_float(output_.buffer.type, expected.type) && output_.buffer.verify != Verify::sum),
      packed_(fresh_blob(wanted_.count() * sizeof(std::uint16_t))),
      sensitivities_(reinterpret_cast<std::uint16_t*>(packed_.bytes().data())),
      sampled_(sample_indices(wanted_.count())), wanted_sample_(wanted_.sample()), work_sample_(wanted_sample_) {
    if (expected.fill && output_.buffer.verify == Verify::elements) {
        fill_.emplace(device_, output_.buffer, expected.fill.get(), output_.buffer.type, output_.buffer.count);
        std::ranges::transform(wanted_sample_, fill_->sample(), work_sample_.begin(), work_of<double>);
    }
}

void OutputProbe::add_changes(const Perturbation& movement, double weight) {
    OutputReader now = actual();
    const bool of_update = fill_ && expected_.summary.is_update && inputs_.moves(index_);
    std::optional<OutputReader> moved_fill = of_update ? fill_ : std::nullopt;
    for_each_element(
        [&](std::size_t begin, std::size_t count) {
            now.fetch(begin, count);
            if (moved_fill) {
                moved_fill->fetch(begin, count);
                inputs_.read(index_, movement, begin, count, moved_fill->piece());
            }
        },
        [&](std::size_t index, double sensitivity) {
            // Where an update cancels its fill, the fill is a term like any other.
            const bool carries_fill =
                of_update && std::fabs(wanted_[index] - (*fill_)[index]) < std::fabs(wanted_[index]);
            const double change =
                now[index] - wanted_[index] - (carries_fill ? (*moved_fill)[index] - (*fill_)[index] : 0);
            // Storing the two results accounts for one ULP.
            const double moved = weight * (std::fabs(change) - ulp_of(allowance_, wanted_[index]));
            return std::isfinite(moved) ? std::max(moved, sensitivity) : sensitivity;
        });
}

void OutputProbe::add_upward_run(const Perturbation& movement, double step) {
    const Sample now = sample();
    // Terms of one sign move together, and do not cancel. If they repeat, they can all be rounded the same way.
    const double together = pooled(now.size(), [&](std::size_t at) { return now[at] - wanted_sample_[at]; }) / step;
    const double steps = together > 0 ? together / typical_sensitivity() : 0;
    of_one_sign_ = std::min(precision_.ceiling,
                            precision_.sum_epsilon * (inputs_.repeat() ? steps * steps / 2 : std::min(steps, 64.0)));
    terms_share_a_sign_ = steps > 3;
    add_changes(movement, 2 / (step * sum_factor()));
}

double OutputProbe::condition() const {
    return pooled(sample_size(), [&](std::size_t at) { return sampled_sensitivity(at) / work_sample_[at]; });
}

double OutputProbe::level_of(const Sample& errors) const {
    return pooled(errors.size(),
                  [&](std::size_t at) {
                      const std::size_t element = at % sample_size();
                      return errors[at] / (std::fabs(work_sample_[element]) + sampled_sensitivity(element));
                  }) /
           normal_median;
}

double OutputProbe::ulps_of(const Sample& errors) const {
    return pooled(errors.size(),
                  [&](std::size_t at) { return errors[at] / ulp_of(allowance_, wanted_sample_[at % sample_size()]); }) /
           normal_median;
}

std::vector<std::size_t> OutputProbe::cancelled() const {
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < sample_size(); ++at) {
        if (8 * std::fabs(wanted_sample_[at]) < sampled_sensitivity(at)) {
            places.push_back(at);
        }
    }
    return places;
}

bool OutputProbe::are_below_half_rounding(const Sample& errors) const {
    return std::ranges::all_of(cancelled(), [&](std::size_t at) {
        return std::fabs(errors[at]) <=
               ulp_of(allowance_, wanted_sample_[at]) + precision_.epsilon * sampled_sensitivity(at) / 32;
    });
}

double OutputProbe::cancelled_level_of(const Sample& changes) const {
    const std::vector<std::size_t> places = cancelled();
    return pooled(places.size(), [&](std::size_t at) { return changes[places[at]] / sampled_sensitivity(places[at]); });
}

Rounding OutputProbe::finish(const Noise& noise) && {
    // Covers the tails of a million errors, on both sides of a comparison, and a worse summation order.
    constexpr double deviations = 12;
    // Six runs can make one sensitivity look this many times too small.
    constexpr double bad_luck = 8;
    const double usual_scale =
        typical_sensitivity() + pooled(sample_size(), [&](std::size_t at) { return work_sample_[at]; });
    const double summing = precision_.sum_epsilon * sum_factor() / (precision_.is_narrow ? float_share_of_measured : 1);
    const Rounding rounding{.allowed = packed_,
                            .relative = inputs_.empty() ? precision_.ceiling : of_one_sign_,
                            .bias_relative = inputs_.empty()
                                                 ? precision_.ceiling
                                                 : std::max(2 * of_one_sign_, 8 * precision_.sum_epsilon * condition()),
                            .bias_ulps = deviations / 2 * std::max(noise.ulps - 1, 0.0),
                            .may_drift = noise.is_known_error || terms_share_a_sign_,
                            .adds_in_place = inputs_.empty() || noise.any_ulps > 1,
                            .sums_in_float = noise.sums_in_float,
                            .rounds_on_the_way = noise.rounds_on_the_way};
    const double narrow_share = noise.sums_in_float ? float_share_of_measured : 1;
    const double generous = precision_.is_narrow ? 2 * narrow_share * precision_.epsilon : allowance_.relative;
    const double ceiling = precision_.is_narrow ? 3 * precision_.epsilon : precision_.ceiling;
    const double rms = output_.buffer.verify == Verify::sum ? 0 : expected_.summary.work_rms;
    for_each_element([](std::size_t, std::size_t) {},
                     [&](std::size_t index, double sensitivity) {
                         const double work = work_of(wanted_[index], fill_ ? (*fill_)[index] : INFINITY);
                         const double scale = work + sensitivity;
                         const double allowed =
                             summing * sensitivity + std::min(generous * sensitivity, ceiling * (work + rms)) +
                             deviations * noise.level * std::clamp(usual_scale, scale, bad_luck * scale);
                         return std::isfinite(allowed) ? allowed : 0;
                     });
    return rounding;
}

OutputReader OutputProbe::actual() const {
    return {device_, output_.buffer, output_.memory.data.get(), output_.buffer.type, output_.buffer.count, unwritten()};
}

double OutputProbe::sensitivity(std::size_t index) const {
    return in_floats_ ? unpack_magnitude<float>(sensitivities_[index])
                      : unpack_magnitude<double>(sensitivities_[index]);
}

double OutputProbe::typical_sensitivity() const {
    return pooled(sample_size(), [&](std::size_t at) {
        return work_sample_[at] != 0 || sample_size() == 1 ? sampled_sensitivity(at) : NAN;
    });
}

} // namespace gputune
