#include "tests/bench/cpu/device_timing.hpp"

#include "profiler/base/error.hpp"
#include "profiler/cpu/compiler/cpu_compiler.hpp"

namespace gputune {
namespace {

constexpr const char* as_cuda = R"(
#define GLOBAL
#define threadIdx_x threadIdx.x
#define threadIdx_y threadIdx.y
#define blockIdx_x blockIdx.x
#define blockIdx_y blockIdx.y
#define gridDim_x gridDim.x
)";

} // namespace

DeviceTiming time_device(Device& device, const Workload& workload, const Extent& block, const Config& settings) {
    static const auto compiler = cpu::open_compiler(device.info().architecture);
    const std::string source = source_of(workload, block, as_cuda);
    const CompileResult compiled =
        compiler->compile({.sources = {.files = {{"kernel.cu", source}}, .hash = hash_bytes(source)},
                           .kernels = {{.name = workload.name, .block = block}},
                           .device_settings = settings});
    if (!compiled.binary) {
        throw SystemError("{}", compiled.log);
    }
    const auto module = device.load(*compiled.binary);
    const auto bytes_of = [](auto value) { return std::string(reinterpret_cast<const char*>(&value), sizeof(value)); };
    KernelCall call{.grid = workload.grid(block), .block = block, .arguments = {bytes_of(workload.n)}};
    std::vector<Memory> buffers;
    for (const BenchArray& array : workload.arrays) {
        const Memory& buffer = buffers.emplace_back(device.allocate(4 * array.words.size(), "array"));
        call.arguments.push_back(bytes_of(std::memcpy(buffer.data.get(), array.words.data(), buffer.size)));
    }
    const auto launch = [&] {
        module->launch(call);
        const Span span = device.finish().front();
        return span.end_ms - span.start_ms;
    };
    launch();
    require_right(workload, buffers.back().data.get());
    return {typical_ms(launch), compiled.compile_ms};
}

} // namespace gputune
