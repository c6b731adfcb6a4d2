#include "profiler/replay/gzip.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/text.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <memory>

namespace gputune {
namespace {

/// Recordings compress by 3x to 20x. Refusing far higher ratios stops a decompression bomb early.
constexpr std::size_t densest = 100;
constexpr std::size_t always_unpacked = std::size_t{48} << 20U;

/// The uncompressed size in a gzip file's last four bytes. It is arbitrary in a damaged file.
std::size_t stated_size(const fs::path& path) {
    std::uint32_t size = 0;
    std::ifstream(path, std::ios::binary).seekg(-4, std::ios::end).read(reinterpret_cast<char*>(&size), sizeof size);
    return size;
}

} // namespace

std::string read_unpacked(const fs::path& path, std::size_t limit, std::size_t spare) {
    const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
    if (!file) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    constexpr unsigned chunk = 1U << 18U;
    gzbuffer(file.get(), chunk / 2);
    std::error_code unsized;
    const std::size_t stored = fs::file_size(path, unsized);
    const auto check_limit = [&](std::size_t size) {
        if (size > limit) {
            throw InputError("{} holds more than {}, the limit for a recording; keep a part of its results",
                             path.string(), format_bytes(limit));
        }
    };
    std::string text;
    if (!unsized) {
        check_limit(stored);
        text.reserve((gzdirect(file.get()) != 0 ? stored : std::min(stated_size(path), densest * stored)) + chunk +
                     spare);
    }
    for (int count = 1; count > 0;) {
        const std::size_t size = text.size();
        text.resize(size + chunk);
        count = gzread(file.get(), text.data() + size, chunk);
        text.resize(size + std::max(count, 0));
        check_limit(text.size());
        if (!unsized && text.size() > always_unpacked && gzdirect(file.get()) == 0) {
            // The stated size wraps at 4 GiB and is junk in a truncated file, so extrapolate from the ratio so far.
            const double rate = static_cast<double>(text.size()) / static_cast<double>(gzoffset(file.get()));
            if (rate > densest) {
                throw InputError("{} unpacks to over {} times its size; if it is a recording, gunzip it first",
                                 path.string(), densest);
            }
            check_limit(static_cast<std::size_t>(rate * static_cast<double>(stored)));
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
