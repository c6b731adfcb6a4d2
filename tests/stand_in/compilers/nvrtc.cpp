// Stands in for both libnvrtc and libnvJitLink. The real libraries do all the work, and this one records the source of
// each cubin. It links to them, so dlsym finds there every function that is not wrapped here.

#include "tests/stand_in/common/module_source.hpp"

#include <dlfcn.h>

#define NVJITLINK_NO_INLINE
#pragma GCC visibility push(default)
#include <nvJitLink.h>
#include <nvrtc.h>
#pragma GCC visibility pop

using namespace gputune::stand_in;

namespace {

/// gputune takes one program from its source to its cubin before it starts the next.
thread_local ModuleSource latest;

template <class... Arguments>
int call_real(const char* name, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
}

} // namespace

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
    latest = {.text = source};
    return static_cast<nvrtcResult>(call_real(__func__, program, source, name, header_count, headers, header_names));
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
    latest.options.assign(options, options + option_count);
    return static_cast<nvrtcResult>(call_real(__func__, program, option_count, options));
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
    const auto result = static_cast<nvrtcResult>(call_real(__func__, program, cubin));
    if (std::size_t size = 0; result == NVRTC_SUCCESS && nvrtcGetCUBINSize(program, &size) == NVRTC_SUCCESS && size > 0) {
        write_source(source_file_of(cubin), latest);
    }
    return result;
}

// The header declares these two only under names that hold its version.
extern "C" [[gnu::visibility("default")]] nvJitLinkResult
nvJitLinkAddData(nvJitLinkHandle linker, nvJitLinkInputType type, const void* data, size_t size, const char* name) {
    latest.sliced = is_sliced_ptx({static_cast<const char*>(data), size});
    return static_cast<nvJitLinkResult>(call_real(__func__, linker, type, data, size, name));
}

extern "C" [[gnu::visibility("default")]] nvJitLinkResult nvJitLinkGetLinkedCubin(nvJitLinkHandle linker, void* cubin) {
    const auto result = static_cast<nvJitLinkResult>(call_real(__func__, linker, cubin));
    if (result == NVJITLINK_SUCCESS) {
        write_source(source_file_of(cubin), latest);
    }
    return result;
}
