#pragma once

#include "tests/stand_in/common/executor_messages.hpp"

namespace gputune::stand_in {

/// What the CPU device is asked to compile. It always counts its work, since a launch's time follows from the counts.
CompileRequest cpu_request_for(const BuildRequest& build);

} // namespace gputune::stand_in
