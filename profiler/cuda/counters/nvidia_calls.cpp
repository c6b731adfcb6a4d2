#include "profiler/cuda/counters/nvidia_calls.hpp"

namespace gputune {

const Library& cupti_library() {
    static const Library library = Library::from_toolkit("cupti");
    return library;
}

} // namespace gputune
