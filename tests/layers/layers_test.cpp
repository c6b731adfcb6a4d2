// Use runs one way, from tool to tuner to db to profiler, and the same holds between the folders inside each.

#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>

using namespace gputune;

namespace {

/// From the bottom up. A file may include from its own layer and from those before it.
const std::vector<std::string> layers = {"profiler/base/",
                                         "profiler/device/",
                                         "profiler/job/expression/",
                                         "profiler/job/",
                                         "profiler/job/data/",
                                         "profiler/job/resolve/",
                                         "profiler/job/read/",
                                         "profiler/protocol/",
                                         "profiler/verify/",
                                         "profiler/classify/",
                                         "profiler/replay/",
                                         "profiler/client/",
                                         "profiler/measure/",
                                         "profiler/cpu/",
                                         "profiler/cuda/",
                                         "profiler/trace/",
                                         "tuner/bandit/",
                                         "tuner/balance/",
                                         "tuner/space/",
                                         "tuner/search/",
                                         "tuner/schedule/",
                                         "tuner/cluster/",
                                         "db/",
                                         "tuner/engine/select/",
                                         "tuner/engine/",
                                         "tool/"};

std::size_t layer_of(std::string_view path) {
    const auto longest = std::ranges::max_element(
        layers, {}, [&](const std::string& folder) { return path.starts_with(folder) ? folder.size() : 0; });
    REQUIRE_MESSAGE(path.starts_with(*longest), path, " is in no layer");
    return longest - layers.begin();
}

void for_each_line(const std::function<void(const std::string& file, std::string_view line)>& visit) {
    for (const char* top : {"profiler", "db", "tuner", "tool"}) {
        for (const fs::path& file : fs::recursive_directory_iterator(fs::path(GPUTUNE_SOURCE_FOLDER) / top)) {
            if (file.extension() == ".cpp" || file.extension() == ".hpp" || file.extension() == ".cu") {
                const std::string text = read_file(file);
                for (const std::string_view line : split_lines(text)) {
                    visit(file.lexically_relative(GPUTUNE_SOURCE_FOLDER), line);
                }
            }
        }
    }
}

} // namespace

TEST_CASE("no file includes upward") {
    int includes = 0;
    for_each_line([&](const std::string& file, std::string_view line) {
        const std::string_view header = line.starts_with("#include \"") ? line.substr(10) : "";
        if (header.starts_with("profiler/") || header.starts_with("db/") || header.starts_with("tuner/") ||
            header.starts_with("tool/")) {
            ++includes;
            CHECK_MESSAGE(layer_of(header) <= layer_of(file), file, ": ", line);
            CHECK_MESSAGE(!(file.starts_with("db/") && header.starts_with("tuner/")), file, ": ", line);
        }
    });
    CHECK(includes > 500);
}

TEST_CASE("the tuner and the store never print") {
    for_each_line([](const std::string& file, std::string_view line) {
        for (const std::string_view call : {"fmt::print", "std::cout", "std::cerr", "printf(", "puts(\""}) {
            if (line.find(call) != std::string_view::npos) {
                CHECK_MESSAGE(!(file.starts_with("tuner/") || file.starts_with("db/")), file, ": ", line);
            }
        }
    });
}

TEST_CASE("libgputune does not bring in yaml-cpp") {
    const std::string library = read_file(install_prefix() / "lib/libgputune.so");
    CHECK(library.find("libsqlite3") != std::string::npos);
    CHECK(library.find("libyaml") == std::string::npos);
}
