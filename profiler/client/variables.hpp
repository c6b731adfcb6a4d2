#pragma once

#include "profiler/client/executor.hpp"

#include <mutex>

namespace gputune {

/// Makes outputs of the __device__ variables that compiled code has and its job does not list. Any thread may call it.
class VariableFinder {
public:
    /// `tolerance` is the job's, for floating-point variables.
    explicit VariableFinder(std::optional<Tolerance> tolerance) : tolerance_(tolerance) {}

    /// Also widens a listed variable to the whole of it, unless it has an `expect`.
    void add_to(Variant& variant, Executor& executor, const std::stop_token& stop);

private:
    /// Machine code keeps no types, so they take one more compile. Bytes for a struct or a function's static.
    Scalar type_of(const CompiledSymbol& variable, const Program& program, Executor& executor,
                   const std::stop_token& stop);

    std::optional<Tolerance> tolerance_;
    std::mutex mutex_;
    std::map<std::pair<std::string, std::size_t>, Scalar> types_; ///< By name and size.
};

} // namespace gputune
