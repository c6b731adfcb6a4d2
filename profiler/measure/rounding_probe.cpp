#include "profiler/measure/rounding_probe.hpp"

#include "profiler/base/parallel.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/measure/moved_inputs.hpp"
#include "profiler/verify/allowance.hpp"
#include "profiler/verify/host_check.hpp"
#include "profiler/verify/sorting.hpp"

#include <algorithm>
#include <numbers>

namespace gputune {
namespace {

using MovementKind = Movement::Kind;
using Sample = std::vector<double>;

/// Large enough to stand out from the rounding of a 16-bit result or a TF32 input, and small enough to be linear.
constexpr Movement sensing_step{.step = 0x1p-10, .narrow_step = 0.5};
constexpr int random_runs = 6;
/// The largest of the random runs' changes is about this share of the step times the element's sensitivity.
constexpr double largest_of_random_runs = 0.65;
/// The median size of a normal error, in standard deviations.
constexpr double normal_median = 0.675;

/// One output as numbers on the host, a piece at a time. A sum is one number, and a sorted output is in order.
class OutputReader {
public:
    OutputReader(Comparer& device, const Buffer& buffer, const std::byte* data, Scalar type, std::size_t count,
                 std::size_t unwritten = 0)
        : device_(&device), data_(data), type_(type), count_(count) {
        if (buffer.verify == Verify::sum) {
            const auto sum = std::make_shared<double>(add_up(device, data, type, count).totals.sum);
            kept_ = {sum, reinterpret_cast<const std::byte*>(sum.get())};
            type_ = Scalar::float64;
            count_ = 1;
        } else if (buffer.verify == Verify::sorted) {
            kept_ = sorted_copy(device, {data, type, count, buffer.lanes}, reference_poison, unwritten);
        }
        device_ = kept_ ? &host_comparer() : device_;
        data_ = kept_ ? kept_.get() : data_;
    }

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] Sample sample() const { return sample_of(*device_, data_, type_, count_); }
    void fetch(std::size_t begin, std::size_t count) {
        piece_.resize(count);
        device_->copy(reinterpret_cast<std::byte*>(piece_.data()), data_ + begin * size_of(type_),
                      count * size_of(type_), 0);
        device_->finish();
    }
    /// Within the piece that was fetched last.
    double operator[](std::size_t index) const { return load_scalar<double>(piece_.data(), type_, index); }
    std::byte* piece() { return reinterpret_cast<std::byte*>(piece_.data()); }

private:
    Comparer* device_;
    const std::byte* data_;
    Scalar type_;
    std::size_t count_;
    DeviceData kept_;
    std::vector<double> piece_;
};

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

/// How far the variant's own results scatter.
struct Noise {
    double level = 0;            ///< From arithmetic narrower than float, as a share of each element's scale.
    double ulps = 0;             ///< The same in last places.
    double any_ulps = 0;         ///< Whatever its cause.
    bool is_known_error = false; ///< A truth other than the variant confirms it.
};

/// What the runs show of one output. An element's sensitivity is the root of the sum of the squares of what each input
/// contributes to it, and is what its rounding error is in proportion to, however much of it cancels.
class OutputProbe {
public:
    OutputProbe(Staged& staged, const MovableInputs& inputs, std::size_t index, const Expected& expected)
        : device_(staged.device()), inputs_(inputs), index_(index), output_(staged.outputs()[index]),
          expected_(expected), precision_(precision_of(output_.buffer, expected)),
          allowance_(allowance_for(output_.buffer, expected)),
          wanted_(device_, output_.buffer, expected.values.get(), expected.type, expected.count, unwritten()),
          in_floats_(fits_float(output_.buffer.type, expected.type) && output_.buffer.verify != Verify::sum),
          packed_(fresh_blob(wanted_.count() * sizeof(std::uint16_t))),
          sensitivities_(reinterpret_cast<std::uint16_t*>(packed_.bytes().data())), wanted_sample_(wanted_.sample()),
          work_sample_(wanted_sample_) {
        if (expected.fill && output_.buffer.verify == Verify::elements) {
            fill_.emplace(device_, output_.buffer, expected.fill.get(), output_.buffer.type, output_.buffer.count);
            std::ranges::transform(wanted_sample_, fill_->sample(), work_sample_.begin(), work_of<double>);
        }
    }

    [[nodiscard]] const std::string& name() const { return output_.buffer.name; }
    [[nodiscard]] Sample sample() const { return actual().sample(); }
    [[nodiscard]] std::size_t sample_size() const { return wanted_sample_.size(); }

    /// After a run on moved inputs: raises each sensitivity to `weight` times the element's change.
    void add_changes(const Movement& movement, double weight) {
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
                const double change =
                    now[index] - wanted_[index] - (of_update ? (*moved_fill)[index] - (*fill_)[index] : 0);
                // Storing the two results accounts for one last place.
                const double moved = weight * (std::fabs(change) - ulp_of(allowance_, wanted_[index]));
                return std::isfinite(moved) ? std::max(moved, sensitivity) : sensitivity;
            });
    }

    /// Once the random runs are in, with a run that moved every input upward by `step`.
    void add_upward_run(const Movement& movement, double step) {
        const Sample now = sample();
        // Terms of one sign move together, and do not cancel. If they repeat, they can all be rounded the same way.
        const double together = pooled(now.size(), [&](std::size_t at) { return now[at] - wanted_sample_[at]; }) / step;
        const double steps = together > 0 ? together / typical_sensitivity() : 0;
        of_one_sign_ = std::min(precision_.ceiling, precision_.sum_epsilon *
                                                        (inputs_.repeat() ? steps * steps / 2 : std::min(steps, 64.0)));
        terms_share_a_sign_ = steps > 3;
        add_changes(movement, 2 / (step * sum_factor()));
    }

    /// How many times further a typical element moves than the inputs, as a share of its size.
    [[nodiscard]] double condition() const {
        const std::vector<std::size_t> indices = sample_indices(wanted_.count());
        return pooled(indices.size(), [&](std::size_t at) { return sensitivity(indices[at]) / work_sample_[at]; });
    }

    /// The standard deviation of these errors, as a share of each element's scale. They may be several samples' worth.
    [[nodiscard]] double level_of(const Sample& errors) const {
        const std::vector<std::size_t> indices = sample_indices(wanted_.count());
        return pooled(errors.size(),
                      [&](std::size_t at) {
                          const std::size_t element = at % indices.size();
                          return errors[at] / (std::fabs(work_sample_[element]) + sensitivity(indices[element]));
                      }) /
               normal_median;
    }

    /// The same in last places.
    [[nodiscard]] double ulps_of(const Sample& errors) const {
        return pooled(errors.size(),
                      [&](std::size_t at) {
                          return errors[at] / ulp_of(allowance_, wanted_sample_[at % sample_size()]);
                      }) /
               normal_median;
    }

    [[nodiscard]] const Sample& wanted() const { return wanted_sample_; }
    [[nodiscard]] bool has_expect() const { return static_cast<bool>(output_.buffer.expected); }
    [[nodiscard]] bool is_narrow() const { return precision_.is_narrow; }

    /// Turns the sensitivities into allowances.
    Rounding finish(const Noise& noise) && {
        // The tails of a million errors, on both sides of a comparison, in an order that may be worse than this one.
        constexpr double deviations = 12;
        // Six runs can make one sensitivity look this many times too small.
        constexpr double bad_luck = 8;
        const double usual_scale =
            typical_sensitivity() + pooled(sample_size(), [&](std::size_t at) { return work_sample_[at]; });
        const double summing =
            precision_.sum_epsilon * sum_factor() / (precision_.is_narrow ? float_share_of_measured : 1);
        const Rounding rounding{
            .allowed = packed_,
            .relative = inputs_.empty() ? precision_.ceiling : of_one_sign_,
            .bias_relative = inputs_.empty() ? precision_.ceiling
                                             : std::max(2 * of_one_sign_, 8 * precision_.sum_epsilon * condition()),
            .bias_ulps = deviations / 2 * std::max(noise.ulps - 1, 0.0),
            .may_drift = noise.is_known_error || terms_share_a_sign_,
            .adds_in_place = inputs_.empty() || noise.any_ulps > 1};
        const double generous = precision_.is_narrow ? 2 * precision_.epsilon : allowance_.relative;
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

private:
    [[nodiscard]] std::size_t unwritten() const { return expected_.count - expected_.summary.written(); }
    [[nodiscard]] OutputReader actual() const {
        return {device_,    output_.buffer, output_.memory.data.get(), output_.buffer.type, output_.buffer.count,
                unwritten()};
    }
    /// In last places of the type that sums are made in: what they may lose, for each unit of sensitivity.
    [[nodiscard]] double sum_factor() const { return 16 + std::sqrt(output_.buffer.terms); }
    [[nodiscard]] double sensitivity(std::size_t index) const {
        return in_floats_ ? unpack_magnitude<float>(sensitivities_[index])
                          : unpack_magnitude<double>(sensitivities_[index]);
    }
    [[nodiscard]] double typical_sensitivity() const {
        const std::vector<std::size_t> indices = sample_indices(wanted_.count());
        return pooled(indices.size(), [&](std::size_t at) {
            return work_sample_[at] != 0 || indices.size() == 1 ? sensitivity(indices[at]) : NAN;
        });
    }

    /// Replaces each packed number by what `update` makes of it, given its index within the piece that was fetched.
    void for_each_element(const auto& fetch, const auto& update) {
        constexpr std::size_t piece = std::size_t{1} << 20U;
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

    Device& device_;
    const MovableInputs& inputs_;
    std::size_t index_;
    const Output& output_;
    const Expected& expected_;
    Precision precision_;
    Allowance allowance_;
    OutputReader wanted_;
    std::optional<OutputReader> fill_;
    bool in_floats_;
    Blob packed_;
    std::uint16_t* sensitivities_;
    Sample wanted_sample_;
    Sample work_sample_;
    double of_one_sign_ = 0;
    bool terms_share_a_sign_ = false;
};

Sample difference_of(Sample one, const Sample& other) {
    std::ranges::transform(one, other, one.begin(), std::minus<>());
    return one;
}

class RoundingProbe {
public:
    RoundingProbe(Staged& staged, Watch& watch, const Expectations& expectations, bool is_own_reference)
        : staged_(staged), watch_(watch), is_own_reference_(is_own_reference), inputs_(staged) {
        for (std::size_t index = 0; index < expectations.size(); ++index) {
            const std::optional<Expected>& expected = expectations[index];
            if (expected && expected->count > 0 && is_judged_by_rounding(staged.outputs()[index].buffer, *expected)) {
                outputs_.emplace_back(staged, inputs_, index, *expected);
            }
        }
    }

    RoundingRequest::Answer run() {
        std::vector<Noise> noises(outputs_.size());
        if (!inputs_.empty()) {
            measure_sensitivities();
            noises = measure_noises();
        }
        RoundingRequest::Answer answer;
        for (std::size_t index = 0; index < outputs_.size(); ++index) {
            answer[outputs_[index].name()] = std::move(outputs_[index]).finish(noises[index]);
        }
        return answer;
    }

private:
    void launch(const Movement& movement) {
        staged_.restore();
        staged_.poison(reference_poison);
        inputs_.upload(movement);
        watch_.run(staged_.device(), staged_.variant().launches.size(), 1, [&] { staged_.launch(); });
    }

    std::vector<Sample> samples_after(const Movement& movement) {
        launch(movement);
        std::vector<Sample> samples;
        std::ranges::transform(outputs_, std::back_inserter(samples), &OutputProbe::sample);
        return samples;
    }

    void measure_sensitivities() {
        Movement movement = sensing_step;
        // Float inputs move as far as 16-bit ones beside them, or they would count for less.
        const double step = movement.step = inputs_.largest_step(movement);
        movement.kind = MovementKind::random;
        for (movement.seed = 0; movement.seed < random_runs; ++movement.seed) {
            launch(movement);
            for (OutputProbe& output : outputs_) {
                output.add_changes(movement, 1 / (largest_of_random_runs * step));
            }
        }
        movement.kind = MovementKind::upward;
        launch(movement);
        for (OutputProbe& output : outputs_) {
            output.add_upward_run(movement, step / std::numbers::sqrt2);
        }
    }

    /// Fourth differences along a line through the inputs. A smooth function has next to none, so what is left is the
    /// rounding of each run. The steps are long, since only those change how a long sum in 16 bits is rounded.
    std::vector<Sample> fourth_differences(const std::vector<Sample>& centre, bool move_wide) {
        double condition = 1;
        std::size_t fewest = 64;
        for (const OutputProbe& output : outputs_) {
            condition = std::max(condition, output.condition());
            fewest = std::min(fewest, output.sample_size());
        }
        Movement movement{MovementKind::multiple, move_wide ? 0x1p-5 / condition : 0, std::max(0.7 / condition, 0.1)};
        std::vector<Sample> differences(outputs_.size());
        constexpr std::size_t enough = 8;
        for (movement.seed = 0; movement.seed * fewest < enough; ++movement.seed) {
            std::vector<Sample> sums(outputs_.size());
            for (const auto& [times, weight] : {std::pair{-2, 1}, {-1, -4}, {1, -4}, {2, 1}}) {
                movement.times = times;
                const std::vector<Sample> samples = samples_after(movement);
                for (std::size_t index = 0; index < outputs_.size(); ++index) {
                    sums[index].resize(samples[index].size());
                    for (std::size_t at = 0; at < samples[index].size(); ++at) {
                        // The root of 70 is that of the sum of the squares of 1, -4, 6, -4 and 1.
                        sums[index][at] += weight * (samples[index][at] - centre[index][at]) / std::sqrt(70.0);
                    }
                }
            }
            for (std::size_t index = 0; index < outputs_.size(); ++index) {
                differences[index].insert(differences[index].end(), sums[index].begin(), sums[index].end());
            }
        }
        return differences;
    }

    /// The noise of arithmetic that is narrower than float. Steps, kinks and data races also leave fourth differences,
    /// so those count only where the variant behaves as such arithmetic does.
    std::vector<Noise> measure_noises() {
        const std::vector<Sample> centre = samples_after({});
        const bool has_narrow_input = inputs_.largest_step({.narrow_step = 1}) > 0;
        // Wide inputs beside narrow ones are often positions or thresholds, in which a result moves by steps.
        const std::vector<Sample> differences = fourth_differences(centre, !has_narrow_input);
        const std::vector<Sample> nudged = samples_after({.kind = MovementKind::upward, .step = 0x1p-21});
        const std::vector<Sample> truncated = samples_after({.kind = MovementKind::truncated});
        std::vector<Noise> noises(outputs_.size());
        for (std::size_t index = 0; index < outputs_.size(); ++index) {
            const OutputProbe& output = outputs_[index];
            const double level = output.level_of(differences[index]);
            const double ulps = output.ulps_of(differences[index]);
            const Sample errors = difference_of(centre[index], output.wanted());
            const double error = output.level_of(errors);
            const double after_nudge = output.level_of(difference_of(nudged[index], centre[index]));
            const bool has_error = output.has_expect() || !is_own_reference_;
            const bool explains_error = error <= 6 * level && (error >= level / 4 || output.sample_size() < 32);
            const bool is_coarse = output.is_narrow() || after_nudge <= (has_error ? level / 8 : 0) || has_narrow_input;
            noises[index].any_ulps = ulps;
            // Storing a result accounts for 0.3 of a last place, and no sum worth having is off by an eighth.
            if (ulps > 0.6 && level < 0.125 && is_coarse && (!has_error || explains_error)) {
                noises[index] = {level, ulps, ulps, has_error};
            } else if (!output.is_narrow() && !has_narrow_input && error <= 0x1p-8 && output.condition() > 0 &&
                       output.level_of(difference_of(truncated[index], centre[index])) == 0) {
                // Tensor cores cut off the low bits of floats, and those errors do not cancel.
                noises[index] = {error / 3, output.ulps_of(errors), ulps, true};
            }
        }
        return noises;
    }

    Staged& staged_;
    Watch& watch_;
    bool is_own_reference_;
    MovableInputs inputs_;
    std::deque<OutputProbe> outputs_;
};

} // namespace

RoundingRequest::Answer measure_rounding(Staged& staged, Watch& watch, const Expectations& expectations,
                                         bool is_own_reference) {
    return RoundingProbe(staged, watch, expectations, is_own_reference).run();
}

} // namespace gputune
