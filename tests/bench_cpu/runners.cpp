#include "tests/bench_cpu/runners.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/statistics.hpp"
#include "profiler/cpu/compiler/cpu_compiler.hpp"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

#include <bit>
#include <cmath>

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

constexpr const char* as_opencl = R"(
#define GLOBAL __global
#define __global__ __kernel __attribute__((reqd_work_group_size(BX, BY, 1)))
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
#define threadIdx_x get_local_id(0)
#define threadIdx_y get_local_id(1)
#define blockIdx_x get_group_id(0)
#define blockIdx_y get_group_id(1)
#define gridDim_x get_num_groups(0)
)";

std::string source_of(const Workload& workload, const Extent& block, const char* dialect) {
    return fmt::format("#define BX {}\n#define BY {}\n{}{}", block[0], block[1], dialect,
                       read_file(fs::path(KERNEL_FOLDER) / (workload.name + ".cu")));
}

/// Copies of a workload's arrays, aligned as a device's are.
struct HostArrays {
    explicit HostArrays(const Workload& workload) {
        for (const BenchArray& array : workload.arrays) {
            owners.emplace_back(std::aligned_alloc(4096, (array.words.size() / 1024 + 1) * 4096), std::free);
            pointers.push_back(std::memcpy(owners.back().get(), array.words.data(), 4 * array.words.size()));
        }
    }
    std::vector<std::shared_ptr<void>> owners;
    std::vector<void*> pointers;
};

void require_right(const Workload& workload, const void* output) {
    const HostArrays host(workload);
    workload.plain(workload.n, host.pointers.data());
    const bool real = workload.arrays.back().real;
    for (std::size_t index = 0; index < workload.arrays.back().words.size(); ++index) {
        const auto actual = load_scalar<double>(output, real ? Scalar::float32 : Scalar::int32, index);
        const auto expected = load_scalar<double>(host.pointers.back(), real ? Scalar::float32 : Scalar::int32, index);
        if (!(std::abs(actual - expected) <= (real ? 2e-3 * (1 + std::abs(expected)) : 0))) {
            throw SystemError("{}: element {} is {}, not {}", workload.name, index, actual, expected);
        }
    }
}

void check_opencl(cl_int status) {
    if (status != CL_SUCCESS) {
        throw SystemError("OpenCL failed with status {}", status);
    }
}

template <class Handle>
auto owned(Handle* handle, cl_int (*release)(Handle*)) {
    check_opencl(handle != nullptr ? CL_SUCCESS : CL_INVALID_VALUE);
    return std::shared_ptr<Handle>(handle, release);
}

cl_device_id opencl_device() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    check_opencl(clGetPlatformIDs(1, &platform, nullptr));
    check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
    return device;
}

} // namespace

double typical_ms(const std::function<double()>& run) {
    std::vector<double> times;
    for (const Stopwatch stopwatch; times.size() < 5 || stopwatch.elapsed_ms() < 50;) {
        times.push_back(run());
    }
    return quantile(times, 0.25);
}

double time_plain(const Workload& workload) {
    const HostArrays host(workload);
    return typical_ms([&] {
        const Stopwatch stopwatch;
        workload.plain(workload.n, host.pointers.data());
        return stopwatch.elapsed_ms();
    });
}

std::string opencl_version() {
    std::array<char, 256> version{};
    check_opencl(clGetDeviceInfo(opencl_device(), CL_DRIVER_VERSION, version.size(), version.data(), nullptr));
    return version.data();
}

double time_opencl(const Workload& workload, const Extent& block) {
    static cl_device_id device = opencl_device();
    static cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    const std::array<cl_queue_properties, 3> profiling{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    const auto queue =
        owned(clCreateCommandQueueWithProperties(context, device, profiling.data(), nullptr), clReleaseCommandQueue);
    const std::string source = source_of(workload, block, as_opencl);
    const char* text = source.c_str();
    const auto program = owned(clCreateProgramWithSource(context, 1, &text, nullptr, nullptr), clReleaseProgram);
    check_opencl(clBuildProgram(program.get(), 1, &device, "-cl-mad-enable", nullptr, nullptr));
    const auto kernel = owned(clCreateKernel(program.get(), workload.name.c_str(), nullptr), clReleaseKernel);

    const HostArrays host(workload);
    std::vector<std::shared_ptr<_cl_mem>> buffers;
    check_opencl(clSetKernelArg(kernel.get(), 0, sizeof workload.n, &workload.n));
    for (const BenchArray& array : workload.arrays) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * array.words.size(),
                                       host.pointers[buffers.size()], nullptr);
        buffers.push_back(owned(buffer, clReleaseMemObject));
        check_opencl(clSetKernelArg(kernel.get(), buffers.size(), sizeof(cl_mem), &buffer));
    }
    const Extent grid = workload.grid(block);
    const std::array local{static_cast<std::size_t>(block[0]), static_cast<std::size_t>(block[1])};
    const std::array global{local[0] * grid[0], local[1] * grid[1]};
    const auto launch = [&] {
        cl_event raw = nullptr;
        check_opencl(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 2, nullptr, global.data(), local.data(), 0,
                                            nullptr, &raw));
        const auto event = owned(raw, clReleaseEvent);
        check_opencl(clFinish(queue.get()));
        cl_ulong start = 0;
        cl_ulong end = 0;
        check_opencl(clGetEventProfilingInfo(raw, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
        check_opencl(clGetEventProfilingInfo(raw, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
        return static_cast<double>(end - start) / 1e6;
    };
    launch();
    require_right(workload, host.pointers.back());
    return typical_ms(launch);
}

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
