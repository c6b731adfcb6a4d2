#include "profiler/client/compile_cache.hpp"

#include "profiler/protocol/messages.hpp"

#include <algorithm>

namespace gputune {

CompileCache::CompileCache(std::string toolchain)
    : toolchain_(std::move(toolchain)), folder_(cache_directory("code")) {}

Hash CompileCache::key_of(const CompileRequest& request) const {
    return Hasher().add(toolchain_).add(encode(Request(request)).bytes).finish();
}

std::optional<CompileResult> CompileCache::find(const Hash& key) const {
    std::string stored;
    try {
        stored = read_file(folder_ / key);
    } catch (const InputError&) {
        return std::nullopt;
    }
    // A power failure can leave a file with missing contents.
    const std::string payload = stored.substr(std::min(key.size(), stored.size()));
    if (!stored.starts_with(hash_bytes(payload))) {
        return std::nullopt;
    }
    CompileResult result = std::get<CompileResult>(decode_reply({payload}));
    result.compile_ms = 0;
    return result;
}

void CompileCache::save(const Hash& key, const CompileResult& result) const {
    const std::string payload = encode(Reply(result)).bytes;
    write_file(folder_ / key, hash_bytes(payload) + payload);
    // Listing the folder is slow, so only one save in 256 sweeps it.
    if (key.starts_with("00")) {
        trim();
    }
}

void CompileCache::trim() const {
    constexpr std::uintmax_t most_bytes = std::uintmax_t{2} << 30U;
    std::error_code removed_meanwhile;
    std::vector<std::pair<fs::file_time_type, fs::directory_entry>> files;
    for (const fs::directory_entry& file : fs::directory_iterator(folder_, removed_meanwhile)) {
        files.emplace_back(file.last_write_time(removed_meanwhile), file);
    }
    std::ranges::sort(files, std::greater<>());
    std::uintmax_t total = 0;
    for (const auto& [written, file] : files) {
        const std::uintmax_t size = file.file_size(removed_meanwhile);
        total += removed_meanwhile ? 0 : size;
        if (total > most_bytes) {
            fs::remove(file, removed_meanwhile);
        }
    }
}

} // namespace gputune
