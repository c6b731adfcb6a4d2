// Wraps NVRTC, and records the source of each cubin.

#include "tests/stand_in/common/cubin_symbols.hpp"
#include "tests/stand_in/compilers/wrapping.hpp"

#pragma GCC visibility push(default)
#include <nvrtc.h>
#pragma GCC visibility pop

using namespace gputune::stand_in;

ModuleSource& gputune::stand_in::latest_source() {
    thread_local ModuleSource latest;
    return latest;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
    latest_source() = {.text = source};
    return call_real<nvrtcResult>("nvrtcCreateProgram", program, source, name, header_count, headers, header_names);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
    latest_source().options.assign(options, options + option_count);
    return call_real<nvrtcResult>("nvrtcCompileProgram", program, option_count, options);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
    const auto result = call_real<nvrtcResult>("nvrtcGetCUBIN", program, cubin);
    if (result == NVRTC_SUCCESS && is_cubin(cubin)) {
        write_source(source_file_of(cubin), latest_source());
    }
    return result;
}
