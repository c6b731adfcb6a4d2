#pragma once

// A wrapper links to the real library, so dlsym finds there every function that the wrapper does not define.

#include "tests/stand_in/common/module_source.hpp"

#include <dlfcn.h>

namespace gputune::stand_in {

/// What this thread last gave to NVRTC. gputune takes one program all the way to its cubin before it starts the next.
[[gnu::visibility("default")]] ModuleSource& latest_source();

/// Calls the real library's function of this name.
template <class Result, class... Arguments>
Result call_real(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

} // namespace gputune::stand_in
