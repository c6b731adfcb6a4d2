#include "profiler/base/error.hpp"
#include "profiler/client/executor.hpp"
#include "profiler/client/worker.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

namespace gputune {
namespace {

TEST_CASE("a compile that never ends is stopped at its deadline" * doctest::skip(!fs::exists(worker_program("cpu")))) {
    const Sandbox box;
    REQUIRE(::mkfifo(box.path("never.h").c_str(), S_IRWXU) == 0);
    const std::string source = fmt::format("#include \"{}\"\n__global__ void k() {{}}\n", box.path("never.h").string());
    const CompileRequest request{.sources = {{{"k.cu", source}}, {}, hash_bytes(source)},
                                 .kernels = {{"k", {}, {1, 1, 1}}}};
    constexpr double deadline_ms = 1000;
    Worker compiler(
        {"cpu", OpenCompiler{open_executor("cpu", deadline_ms)->info().architecture}, box.path(), 0, deadline_ms});
    for (int attempt = 0; attempt < 20; ++attempt) {
        try {
            compiler.start({});
        } catch (const SystemError&) { // NOLINT(bugprone-empty-catch): on a busy machine, starting may take as long.
        }
    }
    CHECK_CONTAINS(std::get<Fault>(compiler.call(request, {})).reason, "did not answer within 1.00 s");
}

} // namespace
} // namespace gputune
