#pragma once

#include "profiler/verify/host_check.hpp"
#include "profiler/verify/sorting.hpp"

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

} // namespace gputune
