#pragma once

#include "profiler/device/work_count.hpp"

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

struct CUpti_Profiler_Host_Object;

namespace gputune {

/// Which of our metrics a chip has, and how they are spread over passes. Needs CUPTI but no GPU.
/// Throws SystemError with a suggested fix.
class MetricPlan {
public:
    /// `chip` is the die's name: "GH100". `availability` is a context's counter availability image, or empty.
    MetricPlan(const std::string& chip, std::vector<std::uint8_t> availability);

    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] const std::vector<std::uint8_t>& image() const { return image_; }
    /// The values of the first range in a counter data image.
    [[nodiscard]] CounterReading evaluate(std::span<const std::uint8_t> data) const;

private:
    std::vector<std::uint8_t> availability_;
    std::shared_ptr<CUpti_Profiler_Host_Object> host_;
    std::vector<std::string> names_;
    std::vector<std::uint8_t> image_;
};

} // namespace gputune
