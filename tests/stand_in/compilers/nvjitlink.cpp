// Wraps nvJitLink, which assembles the PTX that gputune has rewritten, and records the source of each cubin.

#include "tests/stand_in/compilers/wrapping.hpp"

// Otherwise the header defines these functions itself, as calls to names that hold its version.
#define NVJITLINK_NO_INLINE
#include <nvJitLink.h>

using namespace gputune::stand_in;

extern "C" [[gnu::visibility("default")]] nvJitLinkResult
nvJitLinkAddData(nvJitLinkHandle linker, nvJitLinkInputType type, const void* data, size_t size, const char* name) {
    latest_source().sliced = is_sliced_ptx({static_cast<const char*>(data), size});
    return call_real<nvJitLinkResult>("nvJitLinkAddData", linker, type, data, size, name);
}

extern "C" [[gnu::visibility("default")]] nvJitLinkResult nvJitLinkGetLinkedCubin(nvJitLinkHandle linker, void* cubin) {
    const auto result = call_real<nvJitLinkResult>("nvJitLinkGetLinkedCubin", linker, cubin);
    if (result == NVJITLINK_SUCCESS) {
        write_source(source_file_of(cubin), latest_source());
    }
    return result;
}
