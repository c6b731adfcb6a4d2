#include "tests/stand_in/common/module_source.hpp"

#include "profiler/base/hash.hpp"
#include "profiler/protocol/codec.hpp"
#include "tests/stand_in/common/cubin_symbols.hpp"

namespace gputune::stand_in {

bool is_sliced_ptx(std::string_view ptx) {
    return ptx.find("gputune_slice_param") != std::string_view::npos;
}

void write_source(const fs::path& file, const ModuleSource& source) {
    write_file(file, encode_value(source).bytes);
}

std::optional<ModuleSource> read_source(const fs::path& file) {
    return fs::exists(file) ? std::optional(decode_value<ModuleSource>({read_file(file)})) : std::nullopt;
}

fs::path source_file_of(const void* cubin) {
    return cache_directory("stand-in") / hash_bytes(bytes_of_cubin(cubin));
}

ModuleSource support_kernels_source() {
    const fs::path tree = environment_variable("STAND_IN_SOURCE_TREE").value_or(".");
    return {.text = read_file(tree / "profiler/cuda/support_kernels.cu"), .options = {"-I" + tree.string()}};
}

} // namespace gputune::stand_in
