// Any bytes can be hashed as a source or a job, read as a compiler's log, and read or refused as a lock file.

#include "profiler/base/error.hpp"
#include "profiler/device/diagnostics.hpp"
#include "tuner/engine/select/catalogue.hpp"

using namespace gputune;

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    const std::string_view text(data, size);
    static_cast<void>(hash_of_meaning(text, false) + hash_of_meaning(text, true));
    static_cast<void>(errors_in(text) + macro_cure({{"N", "1"}}, text));
    static_cast<void>(cause_in(text));
    static const TemporaryDirectory folder;
    write_file(folder.path() / "job.lock", text);
    try {
        static_cast<void>(Catalogue(folder.path() / "job.lock", "job").find({"GPU"}, {}, true));
    } catch (const Error&) {
        return 0;
    }
    return 0;
}
