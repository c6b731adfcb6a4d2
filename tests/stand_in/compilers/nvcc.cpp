// Runs the real nvcc, and records the source of each cubin. gputune compiles to PTX in one run and assembles that in
// another, so the first leaves the source beside the PTX for the second.

#include "profiler/base/process.hpp"
#include "tests/stand_in/common/module_source.hpp"

#include <algorithm>

using namespace gputune;
using namespace gputune::stand_in;

int main(int argc, char** argv) {
    std::vector<std::string> words(argv, argv + argc);
    words.front() = REAL_NVCC;
    const int status = Process({.arguments = words}).wait();
    const auto flag = std::ranges::find(words, "-o");
    if (status != 0 || flag == words.end()) {
        return status;
    }
    const std::string& input = flag[-1];
    const std::string& output = flag[1];
    if (input.ends_with(".cu")) {
        write_source(output + ".source", {.text = read_file(input), .options = {words.begin() + 1, words.end()}});
    } else if (std::optional<ModuleSource> source = read_source(input + ".source")) {
        source->sliced = is_sliced_ptx(read_file(input));
        write_source(source_file_of(read_file(output).data()), *source);
    }
    return 0;
}
