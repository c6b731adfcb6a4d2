#pragma once

#include "profiler/measure/expectations.hpp"
#include "profiler/measure/moved_inputs.hpp"
#include "profiler/verify/expected.hpp"
#include "profiler/verify/mismatch.hpp"

namespace gputune {

/// The elements that `sample_indices` names.
using Sample = std::vector<double>;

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
    /// `index` is relative to the piece that was fetched last.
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
    OutputProbe(Staged& staged, const PerturbableInputs& inputs, std::size_t index, const Expected& expected);

    [[nodiscard]] const std::string& name() const { return output_.buffer.name; }
    [[nodiscard]] Sample sample() const { return actual().sample(); }
    [[nodiscard]] std::size_t sample_size() const { return wanted_sample_.size(); }

    /// After a run on moved inputs: raises each sensitivity to `weight` times the element's change.
    void add_changes(const Perturbation& movement, double weight);

    /// Call after the random runs, following a run that moved every input upward by `step`.
    void add_upward_run(const Perturbation& movement, double step);

    /// The condition number of a typical element: its relative change divided by that of the inputs.
    [[nodiscard]] double condition() const;

    /// The standard deviation of these errors, as a share of each element's scale. They may be several samples' worth.
    [[nodiscard]] double level_of(const Sample& errors) const;

    /// The same in ULPs.
    [[nodiscard]] double ulps_of(const Sample& errors) const;

    /// The sample positions at which an element's terms mostly cancel, so that its ULP does not hide their rounding.
    [[nodiscard]] std::vector<std::size_t> cancelled() const;
    /// Whether these errors, at such elements, are all far below what rounding the terms to 16 bits would leave.
    [[nodiscard]] bool are_below_half_rounding(const Sample& errors) const;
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
    const PerturbableInputs& inputs_;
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

/// Measures what rounding can do to each output that is judged by it: how far each element moves when the inputs move,
/// and how much noise the variant's own arithmetic adds. It takes about a dozen runs. `is_own_reference` says that
/// outputs with no `expect` are compared with this very variant's.
RoundingRequest::Answer measure_rounding(Staged& staged, Watch& watch, const Expectations& expectations,
                                         bool is_own_reference);

} // namespace gputune
