#pragma once

#include "profiler/job/data/data_maker.hpp"
#include "profiler/job/resolve/sources.hpp"

namespace gputune {

/// A pipeline with its sources read.
struct LoadedPipeline {
    struct Program {
        LoadedSources loaded;
        std::vector<std::string> macros; ///< The parameters that it gets as macros.
    };

    const Pipeline* spec = nullptr;
    std::vector<Program> programs;
};

/// `pipeline` is the job's own or its reference.
LoadedPipeline load_pipeline(const BoundJob& job, const Pipeline& pipeline);

/// Whether a kernel's name, as C++ spells it, has `name` among its words.
bool kernel_names(std::string_view kernel, std::string_view name);

/// With no `store`, the variant has no data.
Variant build_variant(const BoundJob& job, const LoadedPipeline& pipeline, const Config& config, DataStore* store,
                      int draw = 0);

} // namespace gputune
