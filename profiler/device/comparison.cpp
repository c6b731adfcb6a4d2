#include "profiler/device/comparison.hpp"

#include <algorithm>

namespace gputune {
namespace {

// Nearly every chunk matches, so each first gets a test that vectorises, and only a failure is looked at closely.
constexpr std::size_t chunk_elements = 4096;

template <class Expected>
bool floats_surely_match(const Comparison& comparison, std::size_t begin) {
    const float* actual = reinterpret_cast<const float*>(comparison.actual) + begin;
    const Expected* expected = reinterpret_cast<const Expected*>(comparison.expected) + begin;
    int doubts = 0;
    for (std::size_t index = 0; index < chunk_elements; ++index) {
        const double wanted = expected[index];
        const double slack = comparison.absolute + comparison.relative * std::fabs(wanted);
        doubts |= std::fabs(actual[index] - wanted) - slack <= 0 ? 0 : 1;
    }
    return doubts == 0;
}

bool surely_matches(const Comparison& comparison, std::size_t begin) {
    if (comparison.kind == Comparison::Kind::summary || comparison.expected == nullptr) {
        return false;
    }
    if (comparison.kind == Comparison::Kind::bytes) {
        return std::memcmp(comparison.actual + begin, comparison.expected + begin, chunk_elements) == 0;
    }
    if (comparison.type == Scalar::float32 && comparison.expected_type == Scalar::float32) {
        return floats_surely_match<float>(comparison, begin);
    }
    if (comparison.type == Scalar::float32 && comparison.expected_type == Scalar::float64) {
        return floats_surely_match<double>(comparison, begin);
    }
    const std::size_t size = size_of(comparison.type);
    return !is_floating(comparison.type) && comparison.type == comparison.expected_type &&
           comparison.expected_again == nullptr &&
           std::memcmp(comparison.actual + begin * size, comparison.expected + begin * size, chunk_elements * size) ==
               0;
}

} // namespace

Difference compare_on_host(const Comparison& comparison, std::size_t begin, std::size_t end) {
    Difference difference;
    for (; begin < end; begin += chunk_elements) {
        const std::size_t stop = std::min(end, begin + chunk_elements);
        if (stop - begin == chunk_elements && surely_matches(comparison, begin)) {
            continue;
        }
        for (std::size_t index = begin; index < stop; ++index) {
            compare_element(comparison, index, difference);
        }
    }
    return difference;
}

} // namespace gputune
