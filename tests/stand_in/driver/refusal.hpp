#pragma once

// Every file of the driver gets cuda.h from here, so that the functions that it declares are exported.
#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include <string>

namespace gputune::stand_in {

/// Thrown inside a call to the driver, which then returns the code.
struct Refused {
    CUresult code;
    /// Where the stand-in cannot do what a GPU can, cuGetErrorString gives this reason.
    std::string reason;
    /// A kernel's fault ruins its context, and every later call there returns the same code.
    bool sticky = false;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
    if (!condition) {
        throw Refused{otherwise};
    }
}

} // namespace gputune::stand_in
