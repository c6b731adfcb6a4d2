#include "profiler/replay/gzip.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>

namespace gputune {

std::string read_unpacked(const fs::path& path, std::size_t limit, std::size_t spare) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    constexpr unsigned chunk = 1U << 18U;
    gzbuffer(file.get(), chunk / 2);
    std::error_code unsized;
    const std::size_t stored = fs::file_size(path, unsized);
    const auto too_large = [&] {
        return InputError("{} holds more than {}, the limit for a recording", path.string(), format_bytes(limit));
    };
    if (!unsized && stored > limit) {
        throw too_large();
    }
    // Recordings pack to between a third and a twentieth. Refusing far denser data stops a bomb while it is small.
    const std::size_t plausible = unsized ? limit : std::max<std::size_t>(200 * stored, 64U << 20U);

    std::string text;
    text.reserve(unsized ? chunk : std::min(stored * (gzdirect(file.get()) != 0 ? 1 : 8), limit) + chunk + spare);
    for (int count = 1; count > 0;) {
        const std::size_t size = text.size();
        text.resize(size + chunk);
        count = gzread(file.get(), text.data() + size, chunk);
        text.resize(size + std::max(count, 0));
        if (text.size() > limit) {
            throw too_large();
        }
        if (text.size() > plausible) {
            throw InputError("{} unpacks to over 200 times its size; if it is a recording, gunzip it first",
                             path.string());
        }
    }
    int status = Z_OK;
    const char* message = gzerror(file.get(), &status);
    if (status == Z_ERRNO) {
        throw InputError("cannot read {}", message);
    }
    if (status != Z_OK) {
        throw InputError("{}, after {} bytes of its contents; the gzip file is damaged or cut short, so copy it again",
                         message, text.size());
    }
    text.reserve(text.size() + spare);
    return text;
}

} // namespace gputune
