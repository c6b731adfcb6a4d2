#include "tests/db/samples.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <gputune/gputune.hpp>

#include "db/winners.hpp"
#include <atomic>
#include <thread>

namespace gputune {
namespace {

constexpr const char* sample_gpu = "Sample GPU";

struct TwoSizes {
    TwoSizes() {
        samples::tune(store, samples::context(96), samples::block(32), 1);
        samples::tune(store, samples::context(1024), {{"BLOCK", 128}, {"TYPE", "half"}, {"SHARE", 0.5}}, 2);
        const Config files = {{box.write("saxpy.cu", "// first"), hash_bytes("// first")}};
        for (const auto& [id, context] : current_contexts(store)) {
            save_job_versions(store, {{id,
                                       context,
                                       {files, context.fingerprint, context.source,
                                        R"({"constraints": ["N % BLOCK == 0 and BLOCK <= device.max_threads"]})"}}});
        }
    }

    /// "exact 128", or why there is none.
    [[nodiscard]] std::string found(const char* size, int flags = GPUTUNE_EXACT_ONLY, const char* device = sample_gpu,
                                    const char* kernel = "saxpy") const {
        const Results results(path.c_str());
        const Best best(gputune_lookup(results.handle(), kernel, device, size, flags));
        return best ? fmt::format("{} {}", best.match(), best.integer("BLOCK", 0)) : gputune_error();
    }

    Sandbox box;
    std::string path = box.path("gputune.db");
    Store store = Store::open_to_write(path);
};

TEST_CASE_FIXTURE(TwoSizes, "an exact match has its values and launch") {
    const Results results(path.c_str());
    const Best best = results.exact("saxpy", "N=1024", sample_gpu);
    CHECK(std::string(gputune_error()).empty());
    CHECK((best.integer("BLOCK", 7) == 128 && best.number("BLOCK", 7) == 128 && best.number("SHARE", 7) == 0.5));
    CHECK((best.integer("SHARE", 7) == 7 && best.integer("TYPE", 7) == 7 && best.integer("ABSENT", 7) == 7));
    CHECK(std::string(best.text("TYPE")) == "half");
    CHECK(std::string(best.text()) == "BLOCK=128 TYPE=half SHARE=0.5");
    CHECK((best.time_ms() == 2 && best.launch()->grid[0] == 8 && best.launch()->shared_bytes == 256));
    CHECK(best.launch(1) == nullptr);
    CHECK(results.nearest("saxpy", "N=2048", sample_gpu).launch() == nullptr);

    for (const char* size : {"N=2**10", " N=0x400, ", "N=1024.0", "N=1_024"}) {
        CHECK(found(size) == "exact 128");
    }
    CHECK(found("N=96", 0, sample_gpu, "blas::axpy") == "exact 32");
}

TEST_CASE_FIXTURE(TwoSizes, "other matches are given only when asked for, and pass the constraints") {
    CHECK_CONTAINS(found("N=2048"), "another size");
    CHECK(found("N=2048", GPUTUNE_NEAREST) == "other_size 128");
    CHECK(found("N=1056", GPUTUNE_NEAREST) == "other_size 32");
    CHECK_CONTAINS(found("N=1001", GPUTUNE_NEAREST), "constraints");
    CHECK_CONTAINS(found("N=1024", 0, "Other GPU"), "another device");
    CHECK(found("N=1024", GPUTUNE_NEAREST, "Other GPU") == "other_device 128");
    CHECK_CONTAINS(found("N=1024", 0, "cpu"), "another device");
    CHECK_CONTAINS(found(nullptr), "may mean");
    CHECK_CONTAINS(found("M=5", GPUTUNE_NEAREST), "lacks");
    CHECK_CONTAINS(found("1024"), "NAME=VALUE");
    CHECK_CONTAINS(found("N=1024", 0, "cuda:x"), "not a device");
    CHECK_CONTAINS(found("N=1024", 0, sample_gpu, "gemm"), "no winner");
}

TEST_CASE_FIXTURE(TwoSizes, "an edit to a source that is on this machine makes winners stale") {
    box.write("saxpy.cu", "int second;");
    CHECK_CONTAINS(found("N=1024"), "stale");
    CHECK(found("N=1024", GPUTUNE_NEAREST) == "stale 128");
    fs::remove(box.path("saxpy.cu"));
    CHECK(found("N=1024") == "exact 128");
}

TEST_CASE("with no usable store, a program runs on its fallbacks") {
    const Sandbox box;
    for (const auto& [path, cause] : {std::pair<std::string, const char*>(box.path("absent.db"), "no store"),
                                      {box.write("junk.db", "junk"), "not a gputune store"}}) {
        const Results results(path.c_str());
        for (int again = 0; again < 2; ++again) {
            CHECK(results.exact("saxpy", "N=1", sample_gpu).integer("BLOCK", 256) == 256);
            CHECK_CONTAINS(gputune_error(), cause);
        }
    }
    CHECK_FALSE(fs::exists(box.path("absent.db")));
    CHECK(gputune_lookup(nullptr, nullptr, nullptr, nullptr, 0) == nullptr);
    CHECK(std::string(gputune_match(nullptr)) == "none");
    CHECK(gputune_text(nullptr, nullptr, nullptr) == nullptr);
    gputune_close(nullptr);
}

TEST_CASE_FIXTURE(TwoSizes, "threads share a store, and configurations outlive its cache") {
    const Results results(path.c_str());
    const Best first = results.exact("saxpy", "N=1024", sample_gpu);
    std::atomic<int> wrong = 0;
    {
        std::vector<std::jthread> threads(4);
        for (int thread = 0; thread < 4; ++thread) {
            threads[thread] = std::jthread([&, thread] {
                for (int size = 0; size < 17'000; ++size) {
                    wrong += results.exact("saxpy", fmt::format("N={}", 2000 + 4 * size + thread), sample_gpu) ? 1 : 0;
                    wrong += results.exact("saxpy", "N=96", sample_gpu).integer("BLOCK", 0) == 32 ? 0 : 1;
                }
            });
        }
    }
    CHECK(wrong == 0);
    CHECK(first.integer("BLOCK", 0) == 128);
}

// Programs that were built without a sanitiser cannot load a library that was built with one.
TEST_CASE_FIXTURE(TwoSizes, "from Python's ctypes, and from C through pkg-config" * doctest::skip(GPUTUNE_SANITISED)) {
    const std::string script = R"(import ctypes, sys
lib = ctypes.CDLL(sys.argv[1])
lib.gputune_open.restype = lib.gputune_lookup.restype = ctypes.POINTER(ctypes.c_void_p)
lib.gputune_int.restype = ctypes.c_int64
best = lib.gputune_lookup(lib.gputune_open(None), b"saxpy", b"Sample GPU", b"N=96", 0)
print(lib.gputune_int(best, b"BLOCK", ctypes.c_int64(256)))
)";
    const Finished python =
        run_command({{"python3", "-c", script, install_prefix() / "lib/libgputune.so"}, box.path()});
    CHECK_MESSAGE(python.out == "32\n", python.err);

    const Finished c = run_command(
        {{"sh", "-c",
          R"(cc -std=c99 -Wall -Wpedantic -Werror "$0" $(pkg-config --cflags --libs gputune) && ./a.out saxpy N=1024 'Sample GPU')",
          install_prefix() / "share/gputune/example/show_best.c"},
         box.path(),
         {{"PKG_CONFIG_PATH", install_prefix() / "lib/pkgconfig"}}});
    CHECK_CONTAINS(c.out + c.err, "launching with blocks of 128");
}

} // namespace
} // namespace gputune
