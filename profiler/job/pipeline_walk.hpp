#pragma once

#include "profiler/job/job.hpp"

namespace gputune {

/// What an expression of a pipeline decides.
enum class Role : std::uint8_t {
    shape,    ///< A grid, a block or shared memory.
    setup,    ///< Any other single value: a size, a type, a scalar, a macro.
    contents, ///< Each element of a buffer. It also sees `i`, the scalars and the other buffers.
    file,     ///< The name of a data file.
};

struct PipelineVisitor {
    std::function<void(const Expression&, Role)> expression;
    /// Receives, as text, every other setting that affects what runs, except source paths.
    std::function<void(std::string_view)> fact = [](std::string_view) {};
};

/// Visits every part of a pipeline. Both name checking and hashing use this.
void walk(const Pipeline& pipeline, const PipelineVisitor& visitor);

/// The scalar arguments and fields, by the names that `fill` and `expect` know them by. The first of a name counts.
std::map<std::string, const ArgumentSpec*> scalars_of(const Pipeline& pipeline);

/// Null when there is none of that name.
const BufferSpec* find_buffer(const Pipeline& pipeline, std::string_view name);

/// The values of all terms, end to end. Throws InputError for too many.
std::vector<Value> list_values(const DataSpec& data, const Scope& scope);

} // namespace gputune
