#pragma once

// Functions that are looked up at their first use, since a program's own CUPTI may lack those that it is never asked
// for.

#include "profiler/cuda/runtime/driver.hpp"

#include <cupti_result.h>

namespace gputune {

/// Throws SystemError with the cure.
const Library& cupti_library();

/// "cuptiSubscribe failed with CUPTI_ERROR_NOT_INITIALIZED"
std::string describe_cupti_failure(CUptiResult result, std::string_view call);

/// Subscribes for as long as the process lasts. Every client must, since that is how CUPTI keeps two apart.
CUptiResult claim_cupti();

} // namespace gputune

#define GPUTUNE_FUNCTION_OF(library, name)                                                                             \
    [] {                                                                                                               \
        static const auto found = reinterpret_cast<decltype(&::name)>((library).symbol(GPUTUNE_QUOTE(name)));          \
        return found;                                                                                                  \
    }()
#define CUPTI_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::cupti_library(), name)
#define DRIVER_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::driver().library, name)
