#include "profiler/measure/output_probe.hpp"

#include <algorithm>
#include <deque>
#include <numbers>

namespace gputune {
namespace {

using MovementKind = Perturbation::Kind;

/// Large enough to stand out from the rounding of a 16-bit result or a TF32 input, and small enough to be linear.
constexpr Perturbation sensing_step{.step = 0x1p-10, .narrow_step = 0.5};
constexpr int random_runs = 6;
/// The largest of the random runs' changes is about this share of the step times the element's sensitivity.
constexpr double largest_of_random_runs = 0.65;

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
    void launch(const Perturbation& movement) {
        staged_.restore();
        staged_.poison(reference_poison);
        inputs_.upload(movement);
        watch_.run(staged_.device(), staged_.variant().launches.size(), 1, [&] { staged_.launch(); });
    }

    std::vector<Sample> samples_after(const Perturbation& movement) {
        launch(movement);
        std::vector<Sample> samples;
        std::ranges::transform(outputs_, std::back_inserter(samples), &OutputProbe::sample);
        return samples;
    }

    void measure_sensitivities() {
        Perturbation movement = sensing_step;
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
        Perturbation movement{MovementKind::multiple, move_wide ? 0x1p-5 / condition : 0,
                              std::max(0.7 / condition, 0.1)};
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
                        // 70 is the sum of the squares of 1, -4, 6, -4 and 1.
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

    /// Moving one input in sixteen moves a sum of many terms a quarter as far as moving them all, and leaves most sums
    /// of a few where they were.
    bool has_many_terms(std::size_t index, const Sample& centre) {
        const auto change = [&](std::uint64_t one_in) {
            const Perturbation movement{
                .kind = MovementKind::multiple, .step = 0x1p-5, .narrow_step = 0.5, .times = 1, .one_in = one_in};
            return outputs_[index].cancelled_level_of(difference_of(samples_after(movement)[index], centre));
        };
        return change(16) > change(1) / 8;
    }

    /// In a sum of products, halving every input halves the result once per factor. Anything more complex, such as a
    /// softmax or a bias, is commonly rounded to 16 bits between its stages.
    bool is_sum_of_products(std::size_t index, const Sample& centre) {
        Sample scaled = samples_after({.kind = MovementKind::halved})[index];
        for (int factors = 1; factors <= 3; ++factors) {
            std::ranges::for_each(scaled, [](double& value) { value *= 2; });
            if (outputs_[index].are_below_half_rounding(difference_of(scaled, centre))) {
                return true;
            }
        }
        return false;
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
        // A few ULPs of TF32, in float ULPs. TF32 has 13 fewer bits.
        constexpr double tf32_error = 8 << 13;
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
            // Storing a result accounts for 0.3 ULP, and no usable sum is off by an eighth.
            if (ulps > 0.6 && level < 0.125 && is_coarse && (!has_error || explains_error)) {
                noises[index] = {level, ulps, ulps, has_error};
            } else if (!output.is_narrow() && !has_narrow_input && level > 0 && output.ulps_of(errors) <= tf32_error &&
                       output.level_of(difference_of(truncated[index], centre[index])) == 0) {
                // Tensor cores cut off the low bits of floats, and those errors do not cancel.
                noises[index] = {error / 3, output.ulps_of(errors), ulps, true};
            }
            constexpr std::size_t enough = 16;
            const bool cancels = output.cancelled().size() >= enough;
            // Storing alone gives 0.29 and 0.37 ULPs.
            noises[index].rounds_on_the_way =
                output.is_narrow() &&
                (ulps > 0.36 || output.ulps_of(errors) > 0.45 ||
                 (cancels && output.cancelled_level_of(differences[index]) > output.epsilon() / 16));
            noises[index].sums_in_float =
                output.is_narrow() && output.is_stored_once() && noises[index].level == 0 && cancels &&
                output.are_below_half_rounding(errors) && output.are_below_half_rounding(differences[index]) &&
                has_many_terms(index, centre[index]) && is_sum_of_products(index, centre[index]);
        }
        return noises;
    }

    Staged& staged_;
    Watch& watch_;
    bool is_own_reference_;
    PerturbableInputs inputs_;
    std::deque<OutputProbe> outputs_;
};

} // namespace

RoundingRequest::Answer measure_rounding(Staged& staged, Watch& watch, const Expectations& expectations,
                                         bool is_own_reference) {
    return RoundingProbe(staged, watch, expectations, is_own_reference).run();
}

} // namespace gputune
