#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gputune {

/// The OS core ids for a CPU device spec: "cpu" is every core that this process may use, and "cpu:N" the Nth of them.
/// Throws InputError for any other spec.
std::vector<int> processors_of(const std::string& spec);

/// DeviceInfo::name of that device: "AMD EPYC (2 cores)".
std::string cpu_device_name(const std::string& spec);

/// The value on the first "key : value" line of a file under /proc; empty if there is none.
std::string proc_field(const char* path, std::string_view key);

} // namespace gputune
