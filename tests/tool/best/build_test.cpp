#include "tests/tool/best/tuned_job.hpp"

#include "profiler/job/read/load_job.hpp"
#include <doctest/doctest.h>

namespace gputune {
namespace {

using samples::TunedJob;

TEST_CASE_FIXTURE(TunedJob, "names and values that are awkward in C++ and shells stay text") {
    const std::string name = R"(=2d "fill"<\> */)";
    box.write(job, "name: '" + name + R"('
source: fill.cu
kernel: fill<TYPE>
constants: {class: 2**40, RATE: 0.5}
parameters: {BLOCK: [64], TYPE: [unsigned int], launch: {values: [1], macro: false}, WIDE: [long long]}
block: [BLOCK]
grid: [1]
arguments: []
)");
    const DeviceInfo device = samples::gpu("GPU \"1\"\\\n");
    samples::tune(Store::open_to_write(box.path("gputune.db")),
                  JobCase(bind_job(load_job(box.path(job)), device).front(), device).context,
                  {{"BLOCK", 64}, {"TYPE", "unsigned int"}, {"launch", 1}, {"WIDE", "long long"}}, 1,
                  samples::spec({64}));
    REQUIRE(best({"--lock"}).status == 0);
    REQUIRE(best({"--from-lock", "--format", "header", "-o", "tuned.hpp"}).status == 0);
    box.write("use.cpp", R"(#include "tuned.hpp"
namespace job = tuned::_2d__fill_______;
static_assert(job::launch::block_x == BLOCK && job::launch_ == 1 && sizeof(WIDE) == 8, "");
static_assert(job::tuned_for::constants::class_ == 1LL << 40 && job::tuned_for::constants::RATE == 0.5, "");
static_assert(job::TYPE[8] == ' ' && job::tuned_for::device[4] == '"' && job::tuned_for::device[8] == '\n', "");
)");
    const std::string flags = best({"--from-lock", "--format", "flags"}).out;
    const Finished compiled = run_command(
        {{"sh", "-c", TEST_COMPILER " -std=c++17 -Wall -Werror -fsyntax-only use.cpp " + flags}, box.path()});
    CHECK_MESSAGE(compiled.status == 0, compiled.err);
}

TEST_CASE_FIXTURE(TunedJob, "CMake builds a target from the lock, and stops when it goes stale") {
    box.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(gputune REQUIRED)
add_executable(strict main.cpp)
gputune_use_best(strict "my jobs/fill.yaml")
add_executable(lenient EXCLUDE_FROM_ALL other.cpp)
gputune_use_best(lenient "my jobs/fill.yaml" NEAREST SET N=2048 DEVICE "Sample GPU" SOURCES other.cpp)
)");
    box.write("main.cpp",
              "#include \"fill_tuned.hpp\"\nint main() { return TWICE / 4 + tuned::fill::launch::grid_x; }\n");
    box.write("other.cpp", "#include \"main.cpp\"\n");
    const auto cmake = [&](std::vector<std::string> words) {
        words.insert(words.begin(), TEST_CMAKE);
        const Finished finished = run_command({std::move(words), box.path()});
        return finished.status == 0 ? "built" : finished.out + finished.err;
    };
    const auto exit_code_of = [&](const char* program) { return run_command({{box.path("build") / program}}).status; };

    win(128);
    REQUIRE(best({"--lock"}).status == 0);
    REQUIRE(cmake({"-B", "build", "-DCMAKE_CXX_COMPILER=" TEST_COMPILER,
                   "-DCMAKE_PREFIX_PATH=" + install_prefix().string()}) == "built");
    REQUIRE(cmake({"--build", "build"}) == "built");
    CHECK(exit_code_of("strict") == 64 + 8);

    box.write("my jobs/deep.h", "int second;\n");
    CHECK_CONTAINS(cmake({"--build", "build"}), "is stale");
    REQUIRE(cmake({"--build", "build", "--target", "lenient"}) == "built");
    CHECK(exit_code_of("lenient") == 64 + 16);

    win(32);
    REQUIRE(best({"--lock"}).status == 0);
    REQUIRE(cmake({"--build", "build"}) == "built");
    CHECK(exit_code_of("strict") == 16 + 32);
}

} // namespace
} // namespace gputune
