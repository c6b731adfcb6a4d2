#pragma once

#include <memory>
#include <string>

namespace gputune {

/// Demangles a C++ name. Any other name is returned unchanged.
std::string demangled(const std::string& name);

/// A demangled name without its return type and parameters. To fit `width`, it loses namespaces, then is truncated.
std::string short_kernel_name(std::string_view name, std::size_t width);

/// An extended regular expression, as `grep -E` takes, to look for in demangled names.
class KernelFilter {
public:
    explicit KernelFilter(const std::string& pattern);
    [[nodiscard]] bool matches(const std::string& name) const;

private:
    std::shared_ptr<void> compiled_;
};

} // namespace gputune
