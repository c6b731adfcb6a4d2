#pragma once

#include "profiler/job/expression/expression.hpp"

#include <optional>

namespace gputune {

/// The type of an argument, or of one element of a buffer.
struct DataType {
    Scalar scalar = Scalar::float32;
    std::size_t lanes = 1; ///< 4 for float4.

    bool operator==(const DataType&) const = default;
};

/// Takes C, CUDA, NumPy and PyTorch spellings, with or without `const` and a closing `*`.
std::optional<DataType> find_data_type(std::string_view name);

/// The type whose name an expression gives. Throws InputError with the nearest spelling.
DataType data_type_of(const Expression& name, const Scope& scope);

} // namespace gputune
