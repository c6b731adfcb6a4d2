// Usage: bench_cpu_peers version, or bench_cpu_peers opencl|plain KERNEL for a time in milliseconds.
// It is a program of its own because PoCL brings another LLVM, and because each peer ties its threads to cores.

#include "profiler/base/error.hpp"
#include "tests/bench/cpu/timing.hpp"

#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

using namespace gputune;

namespace {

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

} // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() < 2) {
        fmt::print("{}", opencl_version());
        return 0;
    }
    for (const Workload& workload : workloads()) {
        if (workload.name == words[1]) {
            fmt::print("{}",
                       words[0] == "plain" ? time_plain(workload) : at_best_block(workload, [&](const Extent& block) {
                           return time_opencl(workload, block);
                       }));
        }
    }
}
