#include "tests/stand_in/common/call_log.hpp"

#include "profiler/base/files.hpp"

#include <unistd.h>

#include <fstream>

namespace gputune::stand_in {

void log_call(std::string_view line) {
    // The driver and CUPTI write to the same file, and a worker exits without flushing, so no line is held back.
    if (const auto folder = environment_variable("STAND_IN_LOG")) {
        std::ofstream(fs::path(*folder) / std::to_string(::getpid()), std::ios::app) << line << '\n';
    }
}

} // namespace gputune::stand_in
