#pragma once

#include <chrono>
#include <vector>

namespace gputune {

/// Interpolated between neighbours; NaN when there are no values.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);

/// A measured value with its confidence interval, which is at 95% unless its source says otherwise.
struct Interval {
    double value = 0;
    double low = 0;
    double high = 0;
};

class Stopwatch {
public:
    [[nodiscard]] double elapsed_ms() const {
        return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace gputune
