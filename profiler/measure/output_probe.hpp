#pragma once

#include "profiler/measure/moved_inputs.hpp"
#include "profiler/measure/output_reader.hpp"
#include "profiler/verify/allowance.hpp"

namespace gputune {

/// How far the variant's own results scatter.
struct Noise {
    double level = 0;               ///< From arithmetic narrower than float, as a share of each element's scale.
    double ulps = 0;                ///< The same in ULPs.
    double any_ulps = 0;            ///< The noise in ULPs from any cause.
    bool is_known_error = false;    ///< An independent reference confirms the error.
    bool sums_in_float = false;     ///< See Rounding::sums_in_float.
    bool rounds_on_the_way = false; ///< See Rounding::rounds_on_the_way.
};

/// Analyses one output over the perturbed runs. An element's sensitivity is the root sum of squares of each input's
/// contribution to it. Its rounding error is proportional to that, however much the contributions cancel.
class OutputProbe {
public:
    OutputProbe(Staged& staged, const MovableInputs& inputs, std::size_t index, const Expected& expected);

    [[nodiscard]] const std::string& name() const { return output_.buffer.name; }
    [[nodiscard]] Sample sample() const { return actual().sample(); }
    [[nodiscard]] std::size_t sample_size() const { return wanted_sample_.size(); }

    /// After a run on moved inputs: raises each sensitivity to `weight` times the element's change.
    void add_changes(const Movement& movement, double weight);

    /// Call after the random runs, following a run that moved every input upward by `step`.
    void add_upward_run(const Movement& movement, double step);

    /// The condition number of a typical element: its relative change divided by that of the inputs.
    [[nodiscard]] double condition() const;

    /// The standard deviation of these errors, as a share of each element's scale. They may be several samples' worth.
    [[nodiscard]] double level_of(const Sample& errors) const;

    /// The same in ULPs.
    [[nodiscard]] double ulps_of(const Sample& errors) const;

    /// The sample positions at which an element's terms mostly cancel, so that its ULP does not hide their rounding.
    [[nodiscard]] std::vector<std::size_t> cancelled() const;
    /// Whether these errors, at such elements, are all far below what rounding the terms to 16 bits would leave.
    [[nodiscard]] bool are_faint(const Sample& errors) const;
    /// The median of these changes at such elements, as a share of each one's sensitivity.
    [[nodiscard]] double cancelled_level_of(const Sample& changes) const;

    [[nodiscard]] const Sample& wanted() const { return wanted_sample_; }
    [[nodiscard]] bool has_expect() const { return static_cast<bool>(output_.buffer.expected); }
    /// An output with a fill may be added to with atomics, which round each part.
    [[nodiscard]] bool is_stored_once() const { return !expected_.fill && output_.buffer.verify == Verify::elements; }
    [[nodiscard]] double epsilon() const { return precision_.epsilon; }
    [[nodiscard]] bool is_narrow() const { return precision_.is_narrow; }

    /// Turns the sensitivities into allowances.
    Rounding finish(const Noise& noise) &&;

private:
    [[nodiscard]] std::size_t unwritten() const { return expected_.count - expected_.summary.written(); }
    [[nodiscard]] OutputReader actual() const;
    /// The error that summation may add per unit of sensitivity, in ULPs of the accumulator's type.
    [[nodiscard]] double sum_factor() const { return 16 + std::sqrt(output_.buffer.terms); }
    [[nodiscard]] double sensitivity(std::size_t index) const;
    [[nodiscard]] double sampled_sensitivity(std::size_t at) const { return sensitivity(sampled_[at]); }
    [[nodiscard]] double typical_sensitivity() const;

    /// Replaces each packed number by what `update` makes of it, given its index within the piece that was fetched.
    void for_each_element(const auto& fetch, const auto& update);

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
    std::vector<std::size_t> sampled_; ///< The index of each element of a sample.
    Sample wanted_sample_;
    Sample work_sample_;
    double of_one_sign_ = 0;
    bool terms_share_a_sign_ = false;
};

} // namespace gputune
