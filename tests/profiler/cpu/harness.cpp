#include "tests/profiler/cpu/harness.hpp"

#include "profiler/base/files.hpp"
#include "profiler/cpu/compiler/cpu_compiler.hpp"
#include "profiler/cpu/runtime/cpu_device.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

namespace gputune {

Device& cpu_device() {
    static const std::unique_ptr<Device> device = cpu::open_device("cpu");
    return *device;
}

CompileRequest request_for(const std::string& source, const Extent& block) {
    return {.sources = {.files = {{"test.cu", source}}, .hash = hash_bytes(source)},
            .kernels = {{.name = "k", .block = block}}};
}

CompileResult compile_for_cpu(const CompileRequest& request, const std::string& architecture) {
    static const TemporaryDirectory cache;
    setenv("GPUTUNE_CACHE", cache.path().c_str(), 1);
    return cpu::open_compiler(architecture.empty() ? cpu_device().info().architecture : architecture)->compile(request);
}

std::string refusal_of(const std::string& source) {
    const CompileResult result = compile_for_cpu(request_for(source));
    return result.binary ? "" : result.log;
}

TestKernel::TestKernel(const CompileRequest& request, const std::string& architecture)
    : block_(request.kernels.front().block) {
    const CompileResult result = compile_for_cpu(request, architecture);
    REQUIRE_MESSAGE(result.binary.has_value(), result.log);
    binary = *result.binary;
    module = cpu_device().load(binary);
}

void TestKernel::run(const KernelCall& launch) const {
    module->launch(launch);
    cpu_device().finish();
}

} // namespace gputune
