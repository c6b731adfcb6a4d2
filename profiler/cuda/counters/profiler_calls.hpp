#pragma once

#include "profiler/cuda/counters/nvidia_calls.hpp"

#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <string>

namespace gputune {

/// CUPTI_ERROR_INVALID_CHIP_NAME, which the headers before CUDA 13 lack.
constexpr auto invalid_chip_name = static_cast<CUptiResult>(46);

/// CUPTI loads the libraries of its profiler by bare name, and so misses them outside the loader's path.
void load_profiler_libraries();

/// Explains why a failed call makes the counters unavailable, and how to enable them.
std::string counter_refusal(CUptiResult result, const char* call);
/// Throws `counter_refusal` as a SystemError if the call failed.
void check_profiler_call(CUptiResult result, const char* call);

} // namespace gputune

/// Calls one of CUPTI's profiler functions, each of which takes a struct, and gives back the struct with its outputs.
#define PROFILER_CALL(function, Parameters, ...)                                                                       \
    [&] {                                                                                                              \
        Parameters parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__};                                    \
        ::gputune::check_profiler_call(CUPTI_FUNCTION(function)(&parameters), #function);                              \
        return parameters;                                                                                             \
    }()
