#include "profiler/base/cpu_name.hpp"

#include "profiler/base/text.hpp"

#include <fmt/core.h>

#include <fstream>

namespace gputune {

std::string cpu_device_name(std::size_t cores) {
    // Line by line, because the whole file takes milliseconds on a large machine.
    std::ifstream file("/proc/cpuinfo");
    std::string line;
    while (std::getline(file, line) && !line.starts_with("model name")) {
    }
    return fmt::format("{} ({})", trim(std::string_view(line).substr(line.find(':') + 1)), count_of(cores, "core"));
}

} // namespace gputune
