#pragma once

#include "profiler/client/executor.hpp"

#include <mutex>

namespace gputune {

/// Adds __device__ variables that are in the compiled code but not in the job as outputs. Thread-safe.
class VariableFinder {
public:
    /// `tolerance` is the job's, for floating-point variables.
    explicit VariableFinder(std::optional<Tolerance> tolerance) : tolerance_(tolerance) {}

    /// Also extends a listed variable to its full size, unless it has an `expect`.
    void add_to(Variant& variant, Executor& executor, const std::stop_token& stop);

private:
    /// Machine code has no types, so this takes another compile. Structs and function-local statics count as bytes.
    Scalar type_of(const CompiledSymbol& variable, const Program& program, Executor& executor,
                   const std::stop_token& stop);

    std::optional<Tolerance> tolerance_;
    std::mutex mutex_;
    std::map<std::pair<std::string, std::size_t>, Scalar> types_; ///< By name and size.
};

} // namespace gputune
