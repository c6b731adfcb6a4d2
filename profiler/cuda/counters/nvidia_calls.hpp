#pragma once

// Functions are looked up at first use, since a program's own CUPTI may lack some that are never called.

#include "profiler/cuda/runtime/driver.hpp"

#include <cupti_result.h>

namespace gputune {

/// Throws SystemError with a suggested fix.
const Library& cupti_library();

/// "cuptiSubscribe failed with CUPTI_ERROR_NOT_INITIALIZED"
std::string describe_cupti_failure(CUptiResult result, std::string_view call);

/// Subscribes for the life of the process. Every client must subscribe, since that is how CUPTI detects conflicts.
CUptiResult claim_cupti();

} // namespace gputune

#define GPUTUNE_FUNCTION_OF(library, name)                                                                             \
    [] {                                                                                                               \
        static const auto found = reinterpret_cast<decltype(&::name)>((library).symbol(GPUTUNE_QUOTE(name)));          \
        return found;                                                                                                  \
    }()
#define CUPTI_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::cupti_library(), name)
#define DRIVER_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::driver().library, name)
