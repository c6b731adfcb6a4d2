#pragma once

// What every call to the driver goes through: one lock, the checks that all calls share, and the log.

#include "tests/stand_in/driver/context.hpp"

namespace gputune::stand_in {

struct DriverState {
    bool initialised = false;
    Handles<CUcontext, Context> contexts;
    CUcontext primary = nullptr;
    int primary_references = 0;
};

DriverState& driver_state();
/// The calling thread's.
CUcontext& current_context();

/// Adds to the call's line in the log. The words must hold no address, nor anything else that differs between runs.
void note(std::string_view words);

CUresult serve_before_init(const char* name, const std::function<void()>& body);
CUresult serve(const char* name, const std::function<void()>& body);
CUresult serve_in_context(const char* name, const std::function<void(Context&)>& body);

} // namespace gputune::stand_in
