// Any bytes are refused or read within their bounds. Start it from a cubin with a kernel `k` and a variable `v`.

#include "profiler/base/error.hpp"
#include "profiler/cuda/cubin.hpp"

using namespace gputune;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const std::string_view bytes(data, size);
    try {
        const Cubin cubin(bytes);
        static_cast<void>(cubin.resources_of("k", bytes));
        static_cast<void>(cubin.writable_variables());
        static_cast<void>(cubin.words_of_variable("v"));
    } catch (const SystemError&) {
        return 0;
    }
    return 0;
}
