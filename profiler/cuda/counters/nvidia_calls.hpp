#pragma once

// Functions that are looked up at their first use, since a program's own CUPTI may lack those that it is never asked
// for.

#include "profiler/cuda/runtime/driver.hpp"

namespace gputune {

/// Throws SystemError with the cure.
const Library& cupti_library();

} // namespace gputune

#define GPUTUNE_FUNCTION_OF(library, name)                                                                             \
    [] {                                                                                                               \
        static const auto found = reinterpret_cast<decltype(&::name)>((library).symbol(GPUTUNE_QUOTE(name)));          \
        return found;                                                                                                  \
    }()
#define CUPTI_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::cupti_library(), name)
#define DRIVER_FUNCTION(name) GPUTUNE_FUNCTION_OF(::gputune::driver().library, name)
