// Any bytes are refused, or laid out so that the numbers end exactly where the file does.

#include "profiler/base/error.hpp"
#include "profiler/job/data/npy.hpp"

#include <cstdlib>

using namespace gputune;

namespace {

void check_layout(std::string_view file) {
    try {
        const std::optional<ArrayLayout> layout = npy_layout(file);
        if (layout && (layout->offset > file.size() || layout->count > file.size() ||
                       layout->offset + layout->count * size_of(layout->type) != file.size())) {
            std::abort();
        }
        if (layout) {
            std::vector<std::byte> array(file.size() - layout->offset);
            copy_array(file, *layout, array);
        }
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): a refusal is a right answer
    }
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    check_layout({data, size});
    // The same bytes as the header's text, in a sound frame, so that most inputs get as far as its parser.
    const std::string length = {static_cast<char>(size % 256), static_cast<char>(size / 256)};
    check_layout(npy_header(Scalar::float32, 6).substr(0, 8) + length + std::string(data, size) +
                 std::string(24, '\0'));
    return 0;
}
