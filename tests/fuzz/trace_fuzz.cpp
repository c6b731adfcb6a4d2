// Any bytes in a process's file give a summary in which a device's times add up.

#include "profiler/trace/summary.hpp"

#include <cstdlib>

using namespace gputune;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const TemporaryDirectory folder;
    write_file(folder.path() / "1", {data, size});
    PerfettoWriter timeline("/dev/null");
    for (const trace::DeviceSummary& device : trace::summarise(folder.path(), &timeline).devices) {
        if (device.busy_ms > device.span_ms || device.overlapped_ms > device.busy_ms) {
            std::abort();
        }
    }
    return 0;
}
