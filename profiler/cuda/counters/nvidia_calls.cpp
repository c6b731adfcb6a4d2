#include "profiler/cuda/counters/nvidia_calls.hpp"

#include <cupti_callbacks.h>
#include <fmt/core.h>

namespace gputune {

const Library& cupti_library() {
    static const Library library = Library::from_toolkit("cupti");
    return library;
}

std::string describe_cupti_failure(CUptiResult result, std::string_view call) {
    const char* name = nullptr;
    return CUPTI_FUNCTION(cuptiGetResultString)(result, &name) == CUPTI_SUCCESS
               ? fmt::format("{} failed with {}", call, name)
               : fmt::format("{} failed with CUPTI error {}", call, static_cast<int>(result));
}

CUptiResult claim_cupti() {
    static CUpti_SubscriberHandle subscriber = nullptr;
    static const CUptiResult result = CUPTI_FUNCTION(cuptiSubscribe)(
        &subscriber, [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {}, nullptr);
    return result;
}

} // namespace gputune
