#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <tuple>

namespace gputune {
namespace {

Finished tune_once(const Sandbox& box, const std::string& job) {
    return box.run({"tune", box.write("job.yaml", "source: k.cu\nblock: [1]\ngrid: [1]\n" + job), "--device",
                    test_device(), "--job-parameters-only"});
}

TEST_CASE("a buffer's type is refused where the kernel would misread it, and only there") {
    const Sandbox box;
    box.write("k.cu", R"(#include <cuda_bf16.h>
#include <cuda_fp16.h>
struct Pair { const __nv_bfloat16* brain; };
__global__ void k(int* done, const half* __restrict__ h, Pair pair, const half2* h2, const long long* wide, const int* whole,
                  const unsigned* word, const volatile unsigned short* bits, const char* bytes, const void* any,
                  const float4* vector, half alpha) { *done = 1; }
)");
    const auto tuned = [&](std::map<std::string, std::string> types) {
        types.insert({{"h", "half"},
                      {"brain", "bfloat16"},
                      {"h2", "half2"},
                      {"wide", "int64"},
                      {"whole", "int32"},
                      {"word", "uint32"},
                      {"alpha", "half"}});
        std::string job = "kernel: k\narguments:\n  - {name: done, type: int, size: 1}\n";
        for (const std::string name : {"h", "brain", "h2", "wide", "whole", "word", "bits", "bytes", "any", "vector"}) {
            const std::string buffer = fmt::format("{{name: {}, type: {}, size: 16, fill: 0}}", name,
                                                   types.emplace(name, "half").first->second);
            job += "  - " + (name == "brain" ? "{name: pair, fields: [" + buffer + "]}" : buffer) + "\n";
        }
        return tune_once(box, job + "  - {name: alpha, type: " + types["alpha"] + ", value: 1}\n");
    };
    const Finished carried = tuned({{"h", "uint16"},
                                    {"brain", "uint8"},
                                    {"h2", "uint32"},
                                    {"wide", "int2"},
                                    {"whole", "float"},
                                    {"word", "uint64"},
                                    {"bytes", "double"}});
    CHECK_MESSAGE(carried.status == 0, carried.err);
    for (const auto& [name, type, wanted] : {std::tuple("brain", "half", "a pointer to bfloat16"),
                                             {"h", "float", "a pointer to half"},
                                             {"h2", "bfloat16", "a pointer to half"},
                                             {"whole", "int64", "a pointer to int32"},
                                             {"alpha", "uint16", "takes half"},
                                             {"alpha", "bfloat16", "takes half"}}) {
        const Finished refused = tuned({{name, type}});
        CHECK(refused.status == 2);
        CHECK_CONTAINS(refused.err, wanted);
    }
}

TEST_CASE("a kernel may take a pointer to a function") {
    const Sandbox box;
    box.write("k.cu", "__global__ void k(int* y, int (*hook)(int)) { *y = hook == nullptr ? 1 : 2; }");
    const Finished tuned =
        tune_once(box, "kernel: k\narguments: [{name: y, type: int, size: 1, expect: 1}, {name: hook, value: null}]\n");
    CHECK_MESSAGE(tuned.status == 0, tuned.err, tuned.out);
}

TEST_CASE("-include reaches the kernel, and so does a big-endian array in Fortran order") {
    const Sandbox box;
    box.write("my headers/réglages.h", "typedef short Number;\n");
    box.write("k.cu",
              "__global__ void k(const Number* x, Number* y, half h) { for (int i = 0; i < 6; ++i) y[i] = x[i]; }\n");
    const std::string header = "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n";
    box.write("données 1.npy", "\x93NUMPY" + std::string{1, 0, static_cast<char>(header.size()), 0} + header +
                                   std::string{0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6});
    const std::string job = R"(kernel: k
options: -include cuda_fp16.h -include my headers/réglages.h
arguments:
  - {name: x, type: int16, fill: {file: données 1.npy}}
  - {name: y, type: int16, expect: [1, 2, 3, 4, 5, 6]}
  - {name: h, type: half, value: 1}
)";
    const Finished tuned = tune_once(box, job);
    CHECK_MESSAGE(tuned.status == 0, tuned.err, tuned.out);
    CHECK_CONTAINS(tuned.err, "is read row by row");
    box.write("k.cu", "\n__global__ void k() { slip; }\n");
    const Finished broken = tune_once(box, job);
    CHECK_MESSAGE((broken.err.find("k.cu:2") != std::string::npos || broken.err.find("k.cu(2)") != std::string::npos),
                  broken.err);
}

TEST_CASE("the caches and temporary folders are the user's alone, whatever the umask") {
    const Sandbox box;
    box.write("k.cu", "__global__ void k(char* x) { *x = 1; }\n");
    box.write("make.sh", "printf a > x.bin; stat -c %a . > \"${0%/*}/mode\"\n");
    const mode_t usual = ::umask(0);
    fs::create_directories(box.path(".cache/code"));
    const Finished tuned =
        tune_once(box, "kernel: k\nprepare: sh make.sh\narguments: [{name: x, type: char, fill: {file: x.bin}}]\n");
    const TemporaryDirectory temporary;
    ::umask(usual);
    REQUIRE_MESSAGE(tuned.status == 0, tuned.err);
    CHECK(read_file(box.path("mode")) == "700\n");
    CHECK(fs::status(temporary.path()).permissions() == fs::perms::owner_all);
    int folders = 0;
    for (const fs::directory_entry& entry : fs::directory_iterator(box.path(".cache"))) {
        CHECK_MESSAGE(entry.status().permissions() == fs::perms::owner_all, entry.path());
        ++folders;
    }
    CHECK(folders >= 4);
}

} // namespace
} // namespace gputune
