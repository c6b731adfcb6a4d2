// What a driver refuses, for the calls that gputune makes. This runs on the stand-in and on a real driver, so that a
// difference between them shows. Each case has a process of its own, since some need a driver that has not been
// initialised and others ruin their context.

#include "profiler/base/error.hpp"
#include "profiler/base/process.hpp"
#include "profiler/cuda/runtime/driver.hpp"

#include <doctest/doctest.h>
#include <nvrtc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <functional>

using namespace gputune;

namespace {

constexpr std::size_t mebibyte = 1U << 20U;

constexpr const char* kernels = R"(
__device__ int counter = 7;
extern "C" __global__ void store(int* y, long long index) { y[index] = counter; }
extern "C" __global__ void __launch_bounds__(64) bounded(int* y, long long) { *y = 1; }
extern "C" __global__ void with_shared(int* y, long long index) {
    __shared__ int words[256];
    words[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *y = words[index];
}
extern "C" __global__ void slow(int* y, long long steps) {
    float x = 0;
    for (long long step = 0; step < steps; ++step) x = 0.5f * x + 1;
    *y = x;
})";

/// The child reports on standard error, since doctest in the parent cannot see a check that fails there.
void report_unless(bool holds, int line, std::string_view what) {
    if (!holds) {
        fmt::print(stderr, "line {}: {}\n", line, what);
    }
}

void report_result(CUresult result, CUresult wanted, int line, const char* call) {
    report_unless(result == wanted, line,
                  fmt::format("{} gave {}, and not {}", call, describe_result(result), describe_result(wanted)));
}

#define EXPECT(wanted, ...) report_result((__VA_ARGS__), (wanted), __LINE__, #__VA_ARGS__)
#define EXPECT_OK(...) EXPECT(CUDA_SUCCESS, __VA_ARGS__)
#define EXPECT_TRUE(...) report_unless((__VA_ARGS__), __LINE__, "false: " #__VA_ARGS__)

Finished in_child(const std::function<void()>& scenario) {
    const Descriptor report = memory_file();
    const pid_t child = ::fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        ::dup2(report.get(), STDERR_FILENO);
        for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM}) {
            std::signal(signal, [](int raised) { ::_exit(128 + raised); });
        }
        ::alarm(60);
        try {
            scenario();
        } catch (const std::exception& error) {
            fmt::print(stderr, "{}\n", error.what());
        }
        ::_exit(0);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), .err = read_all(report)};
}

void check_scenario(const std::function<void()>& scenario) {
    const Finished finished = in_child(scenario);
    CHECK_MESSAGE(finished.err.empty(), finished.err);
    CHECK(finished.status == 0);
}

const Driver& cu() {
    return driver();
}

CUdeviceptr address_of(const void* host) {
    return reinterpret_cast<CUdeviceptr>(host);
}

int device_attribute(CUdevice_attribute which) {
    int value = 0;
    GPUTUNE_CU(cuDeviceGetAttribute, &value, which, 0);
    return value;
}

int device_architecture() {
    return 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
}

std::string compile_kernels(int architecture) {
    const struct {
        Library library = Library::from_toolkit("nvrtc");
        GPUTUNE_IMPORT(nvrtcVersion);
        GPUTUNE_IMPORT(nvrtcCreateProgram);
        GPUTUNE_IMPORT(nvrtcCompileProgram);
        GPUTUNE_IMPORT(nvrtcGetCUBINSize);
        GPUTUNE_IMPORT(nvrtcGetCUBIN);
        GPUTUNE_IMPORT(nvrtcDestroyProgram);
    } nvrtc;
    nvrtc.library.preload_neighbours("libnvrtc-builtins.so");
    const std::string option = fmt::format("-arch=sm_{}", architecture);
    const std::array options = {option.c_str(), "--no-cache"};
    // From 12.9 NVRTC has a cache, which would call the driver in ways that cuda.h does not describe.
    std::pair<int, int> version;
    nvrtc.nvrtcVersion(&version.first, &version.second);
    const int option_count = version >= std::pair(12, 9) ? 2 : 1;
    nvrtcProgram program = nullptr;
    nvrtc.nvrtcCreateProgram(&program, kernels, "kernels.cu", 0, nullptr, nullptr);
    if (nvrtc.nvrtcCompileProgram(program, option_count, options.data()) != NVRTC_SUCCESS) {
        throw SystemError("NVRTC cannot compile the test's kernels with {}", option);
    }
    std::size_t size = 0;
    nvrtc.nvrtcGetCUBINSize(program, &size);
    std::string cubin(size, '\0');
    nvrtc.nvrtcGetCUBIN(program, cubin.data());
    nvrtc.nvrtcDestroyProgram(&program);
    return cubin;
}

struct Shape {
    std::array<unsigned, 3> grid{1, 1, 1};
    std::array<unsigned, 3> block{1, 1, 1};
    unsigned shared = 0;
};

/// A current context with one of each thing in it. Nothing is released, since the child's exit does that.
struct Gpu {
    static constexpr std::size_t buffer_bytes = 2 * mebibyte;
    CUcontext context = nullptr;
    CUstream stream = nullptr;
    CUdeviceptr buffer = 0;
    CUmodule module = nullptr;

    Gpu() {
        GPUTUNE_CU(cuInit, 0);
        GPUTUNE_CU(cuDevicePrimaryCtxRetain, &context, 0);
        GPUTUNE_CU(cuCtxSetCurrent, context);
        GPUTUNE_CU(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, 0);
        GPUTUNE_CU(cuMemAlloc, &buffer, buffer_bytes);
        GPUTUNE_CU(cuModuleLoadData, &module, compile_kernels(device_architecture()).data());
    }

    [[nodiscard]] CUfunction function(const char* name) const {
        CUfunction found = nullptr;
        GPUTUNE_CU(cuModuleGetFunction, &found, module, name);
        return found;
    }

    [[nodiscard]] CUresult launch(CUfunction kernel, const Shape& shape = {}, long long number = 0) const {
        CUdeviceptr pointer = buffer;
        std::array<void*, 2> arguments = {&pointer, &number};
        return cu().cuLaunchKernel(kernel, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1],
                                   shape.block[2], shape.shared, stream, arguments.data(), nullptr);
    }

    [[nodiscard]] int first_word() const {
        int word = 0;
        GPUTUNE_CU(cuMemcpyAsync, address_of(&word), buffer, sizeof word, stream);
        return word;
    }
};

CUevent new_event(unsigned flags = CU_EVENT_DEFAULT) {
    CUevent event = nullptr;
    GPUTUNE_CU(cuEventCreate, &event, flags);
    return event;
}

std::byte* host_pages(int protection = PROT_READ | PROT_WRITE) {
    return static_cast<std::byte*>(::mmap(nullptr, mebibyte, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void pass_on_segmentation_fault() {
    std::signal(SIGSEGV, [](int /*raised*/) { ::_exit(0); });
}

/// cuda.h leaves the use of a dead handle undefined, and a real driver may follow it into freed memory. So the process
/// may die of the call, but the call may not succeed.
#define EXPECT_FAILS_OR_FAULTS(...) (pass_on_segmentation_fault(), EXPECT_TRUE((__VA_ARGS__) != CUDA_SUCCESS))

} // namespace

TEST_CASE("before cuInit, only the version and the names of errors can be had") {
    check_scenario([] {
        int number = 0;
        std::size_t bytes = 0;
        const char* text = nullptr;
        std::array<char, 64> name{};
        CUuuid uuid{};
        CUcontext context = nullptr;
        CUdeviceptr address = 0;
        EXPECT_OK(cu().cuDriverGetVersion(&number));
        EXPECT_OK(cu().cuGetErrorName(CUDA_ERROR_NOT_FOUND, &text));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuGetErrorName(static_cast<CUresult>(998), &text));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuGetErrorString(static_cast<CUresult>(998), &text));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuDriverGetVersion(nullptr));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceGetCount(&number));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceGet(&number, 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceGetName(name.data(), name.size(), 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceGetUuid_v2(&uuid, 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDeviceTotalMem(&bytes, 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuDevicePrimaryCtxRetain(&context, 0));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuCtxGetCurrent(&context));
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuCtxSynchronize());
        EXPECT(CUDA_ERROR_NOT_INITIALIZED, cu().cuMemAlloc(&address, 4));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuInit(1));
    });
}

TEST_CASE("a device or an attribute must exist") {
    check_scenario([] {
        int count = 0;
        int number = 0;
        std::size_t bytes = 0;
        std::array<char, 64> name{};
        CUuuid uuid{};
        CUcontext context = nullptr;
        EXPECT_OK(cu().cuInit(0));
        EXPECT_OK(cu().cuDeviceGetCount(&count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceGet(&number, count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceGet(&number, -1));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceGetName(name.data(), name.size(), count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceGetUuid_v2(&uuid, count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceTotalMem(&bytes, count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, count));
        EXPECT(CUDA_ERROR_INVALID_DEVICE, cu().cuDevicePrimaryCtxRetain(&context, count));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuDeviceGetAttribute(&number, static_cast<CUdevice_attribute>(255), 0));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuDevicePrimaryCtxRelease(0));
    });
}

TEST_CASE("a context must be current, and alive") {
    check_scenario([] {
        Gpu gpu;
        CUdevice device = 0;
        std::size_t bytes = 0;
        CUdeviceptr address = 0;
        CUevent event = nullptr;
        const std::string cubin = compile_kernels(device_architecture());
        EXPECT_OK(cu().cuCtxSetCurrent(nullptr));
        CUcontext current = gpu.context;
        EXPECT_OK(cu().cuCtxGetCurrent(&current));
        EXPECT_TRUE(current == nullptr);
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuCtxGetDevice(&device));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuCtxSynchronize());
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuMemAlloc(&address, 4));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuMemGetInfo(&bytes, &bytes));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuMemHostRegister(host_pages(), mebibyte, 0));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuModuleLoadData(&gpu.module, cubin.data()));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuStreamCreateWithPriority(&gpu.stream, 0, 0));
        EXPECT(CUDA_ERROR_INVALID_CONTEXT, cu().cuEventCreate(&event, 0));

        EXPECT_OK(cu().cuCtxSetCurrent(gpu.context));
        EXPECT_OK(cu().cuDevicePrimaryCtxRelease(0));
        EXPECT(CUDA_ERROR_CONTEXT_IS_DESTROYED, cu().cuMemAlloc(&address, 4));
    });
}

TEST_CASE("an event or a kernel of one context cannot go on another's stream") {
    check_scenario([] {
        Gpu gpu;
        CUevent event = new_event();
        CUfunction kernel = gpu.function("store");
        const auto create =
            reinterpret_cast<CUresult (*)(CUcontext*, unsigned, CUdevice)>(cu().library.symbol("cuCtxCreate_v2"));
        EXPECT_OK(create(&gpu.context, 0, 0));
        EXPECT_OK(cu().cuStreamCreateWithPriority(&gpu.stream, CU_STREAM_NON_BLOCKING, 0));
        EXPECT_OK(cu().cuMemAlloc(&gpu.buffer, 4));
        EXPECT(CUDA_ERROR_INVALID_HANDLE, cu().cuEventRecord(event, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_HANDLE, gpu.launch(kernel));
    });
}

TEST_CASE("a dead handle is of no use") {
    check_scenario([] {
        const Gpu gpu;
        EXPECT_OK(cu().cuStreamDestroy(gpu.stream));
        EXPECT_FAILS_OR_FAULTS(cu().cuStreamSynchronize(gpu.stream));
    });
    check_scenario([] {
        const Gpu gpu;
        CUevent event = new_event();
        float ms = 0;
        EXPECT_OK(cu().cuEventRecord(event, gpu.stream));
        EXPECT_OK(cu().cuCtxSynchronize());
        EXPECT_OK(cu().cuEventDestroy(event));
        EXPECT_FAILS_OR_FAULTS(cu().cuEventElapsedTime(&ms, event, event));
    });
    check_scenario([] {
        const Gpu gpu;
        CUfunction function = nullptr;
        EXPECT_OK(cu().cuModuleUnload(gpu.module));
        EXPECT_FAILS_OR_FAULTS(cu().cuModuleGetFunction(&function, gpu.module, "store"));
    });
    check_scenario([] {
        const Gpu gpu;
        CUfunction function = gpu.function("store");
        EXPECT_OK(cu().cuModuleUnload(gpu.module));
        EXPECT_FAILS_OR_FAULTS(cu().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 0));
    });
    check_scenario([] {
        const Gpu gpu;
        EXPECT_OK(cu().cuMemFree(gpu.buffer));
        EXPECT_FAILS_OR_FAULTS(cu().cuMemsetD8Async(gpu.buffer, 0, 4, gpu.stream));
    });
}

TEST_CASE("only what was allocated can be freed, copied or set") {
    check_scenario([] {
        const Gpu gpu;
        std::size_t free = 0;
        std::size_t total = 0;
        CUdeviceptr small = 0;
        const std::vector<char> pageable(Gpu::buffer_bytes + 1);
        const CUdeviceptr host = address_of(pageable.data());
        EXPECT_OK(cu().cuMemGetInfo(&free, &total));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemAlloc(&small, 0));
        EXPECT(CUDA_ERROR_OUT_OF_MEMORY, cu().cuMemAlloc(&small, 2 * total));
        EXPECT_OK(cu().cuMemAlloc(&small, 1024));
        EXPECT_TRUE(small % 256 == 0);

        EXPECT_OK(cu().cuMemcpyAsync(gpu.buffer, host, Gpu::buffer_bytes, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(gpu.buffer + 1, host, Gpu::buffer_bytes, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(host, gpu.buffer, Gpu::buffer_bytes + 1, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(small, gpu.buffer, 1025, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(gpu.buffer, 0, 4, gpu.stream));
        EXPECT_OK(cu().cuMemsetD8Async(small + 24, 0, 1000, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemsetD8Async(small + 25, 0, 1000, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemsetD8Async(host, 0, 4, gpu.stream));

        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemFree(gpu.buffer + 256));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemFree(host));
        EXPECT_OK(cu().cuMemFree(gpu.buffer));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemFree(gpu.buffer));
        EXPECT_OK(cu().cuMemFree(0));
    });
}

TEST_CASE("pages are pinned once, and only if they can be written") {
    check_scenario([] {
        const Gpu gpu;
        std::byte* pages = host_pages();
        constexpr std::size_t half = mebibyte / 2;
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemHostRegister(pages, 0, 0));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemHostRegister(pages, half, 0x8000));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemHostRegister(host_pages(PROT_READ), half, 0));
        EXPECT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, cu().cuMemHostUnregister(pages));
        EXPECT_OK(cu().cuMemHostRegister(pages, half, 0));
        EXPECT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cu().cuMemHostRegister(pages, half, 0));
        EXPECT(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cu().cuMemHostRegister(pages + half / 2, half, 0));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(gpu.buffer, address_of(pages), mebibyte, gpu.stream));
        EXPECT_OK(cu().cuMemHostUnregister(pages));
        EXPECT(CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, cu().cuMemHostUnregister(pages));
    });
}

TEST_CASE("a module must be code for this GPU, and has only its own names") {
    check_scenario([] {
        const Gpu gpu;
        CUmodule module = nullptr;
        CUfunction function = nullptr;
        CUdeviceptr address = 0;
        std::size_t bytes = 0;
        const std::array<char, 256> zeros{};
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuModuleLoadData(&module, nullptr));
        EXPECT(CUDA_ERROR_INVALID_IMAGE, cu().cuModuleLoadData(&module, zeros.data()));
        EXPECT(CUDA_ERROR_NO_BINARY_FOR_GPU,
               cu().cuModuleLoadData(&module, compile_kernels(device_architecture() < 90 ? 90 : 80).data()));
        EXPECT(CUDA_ERROR_NOT_FOUND, cu().cuModuleGetFunction(&function, gpu.module, "absent"));
        EXPECT(CUDA_ERROR_NOT_FOUND, cu().cuModuleGetFunction(&function, gpu.module, "counter"));
        EXPECT(CUDA_ERROR_NOT_FOUND, cu().cuModuleGetGlobal(&address, &bytes, gpu.module, "absent"));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuModuleGetGlobal(nullptr, nullptr, gpu.module, "counter"));
        EXPECT_OK(cu().cuModuleGetGlobal(&address, &bytes, gpu.module, "counter"));
        EXPECT_TRUE(bytes == sizeof(int));
        EXPECT_OK(cu().cuMemcpyAsync(gpu.buffer, address, bytes, gpu.stream));
        EXPECT_TRUE(gpu.first_word() == 7);
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemcpyAsync(gpu.buffer, address, mebibyte, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuMemFree(address));
    });
}

TEST_CASE("a launch must have a possible shape, and its arguments") {
    check_scenario([] {
        Gpu gpu;
        CUfunction store = gpu.function("store");
        EXPECT(CUDA_ERROR_INVALID_HANDLE, gpu.launch(nullptr));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.grid = {0, 1, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.grid = {1U << 31U, 1, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.grid = {1, 65536, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.block = {1, 0, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.block = {1, 1, 65}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(store, {.block = {32, 33, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(gpu.function("bounded"), {.block = {65, 1, 1}}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, gpu.stream, nullptr, nullptr));

        long long index = 0;
        std::array<void*, 2> arguments = {&gpu.buffer, &index};
        const auto cooperative = [&](unsigned blocks) {
            return cu().cuLaunchCooperativeKernel(store, blocks, 1, 1, 1024, 1, 1, 0, gpu.stream, arguments.data());
        };
        const unsigned room = device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) *
                              (device_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / 1024);
        EXPECT(CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE, cooperative(room + 1));
        EXPECT_OK(cooperative(room));
        EXPECT_TRUE(gpu.first_word() == 7);
    });
}

TEST_CASE("shared memory past 48 KiB needs opting in, and the static part counts") {
    check_scenario([] {
        const Gpu gpu;
        CUfunction kernel = gpu.function("with_shared");
        const auto allow = [&](int bytes) {
            return cu().cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
        };
        const int most = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) - 1024;
        EXPECT_OK(gpu.launch(kernel, {.shared = 47 * 1024}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(kernel, {.shared = 47 * 1024 + 1}));
        EXPECT(CUDA_ERROR_INVALID_VALUE, allow(most + 1));
        EXPECT_OK(allow(most));
        EXPECT_OK(gpu.launch(kernel, {.shared = static_cast<unsigned>(most)}));
        int static_bytes = 0;
        const auto get_attribute =
            reinterpret_cast<decltype(&cuFuncGetAttribute)>(cu().library.symbol("cuFuncGetAttribute"));
        EXPECT_OK(get_attribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel));
        EXPECT_TRUE(static_bytes == 1024);
        EXPECT_OK(allow(100));
        EXPECT(CUDA_ERROR_INVALID_VALUE, gpu.launch(kernel, {.shared = 101}));
        EXPECT_OK(cu().cuCtxSynchronize());
    });
}

TEST_CASE("streams and events take only their flags, and only recorded events with timing have a time") {
    check_scenario([] {
        const Gpu gpu;
        CUstream stream = nullptr;
        CUevent event = nullptr;
        float ms = 0;
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuStreamCreateWithPriority(&stream, 0x80, 0));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuEventCreate(&event, 0x80));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuEventCreate(&event, CU_EVENT_INTERPROCESS));
        CUevent recorded = new_event();
        CUevent unrecorded = new_event();
        CUevent untimed = new_event(CU_EVENT_DISABLE_TIMING);
        EXPECT(CUDA_ERROR_INVALID_HANDLE, cu().cuEventRecord(nullptr, gpu.stream));
        EXPECT(CUDA_ERROR_INVALID_HANDLE, cu().cuStreamWaitEvent(gpu.stream, nullptr, 0));
        EXPECT(CUDA_ERROR_INVALID_VALUE, cu().cuStreamWaitEvent(gpu.stream, recorded, 0x80));
        EXPECT_OK(cu().cuStreamWaitEvent(gpu.stream, unrecorded, 0));
        EXPECT_OK(cu().cuEventRecord(recorded, gpu.stream));
        EXPECT_OK(cu().cuEventRecord(untimed, gpu.stream));
        EXPECT_OK(cu().cuStreamSynchronize(gpu.stream));
        EXPECT_OK(cu().cuEventElapsedTime(&ms, recorded, recorded));
        EXPECT(CUDA_ERROR_INVALID_HANDLE, cu().cuEventElapsedTime(&ms, recorded, unrecorded));
        EXPECT(CUDA_ERROR_INVALID_HANDLE, cu().cuEventElapsedTime(&ms, untimed, recorded));
    });
}

TEST_CASE("queued work has no time and no result until it is waited for, and a stream can wait for another") {
    check_scenario([] {
        const Gpu gpu;
        CUstream other = nullptr;
        CUevent start = new_event();
        CUevent end = new_event();
        float ms = 0;
        auto* result = reinterpret_cast<int*>(host_pages());
        EXPECT_OK(cu().cuStreamCreateWithPriority(&other, CU_STREAM_NON_BLOCKING, 0));
        EXPECT_OK(cu().cuMemHostRegister(result, mebibyte, 0));
        EXPECT_OK(cu().cuEventRecord(start, gpu.stream));
        // On a GPU, this is a good part of a second.
        EXPECT_OK(gpu.launch(gpu.function("slow"), {}, 100'000'000));
        EXPECT_OK(cu().cuEventRecord(end, gpu.stream));
        EXPECT_OK(cu().cuStreamWaitEvent(other, end, 0));
        EXPECT_OK(cu().cuMemcpyAsync(address_of(result), gpu.buffer, sizeof *result, other));
        EXPECT(CUDA_ERROR_NOT_READY, cu().cuEventElapsedTime(&ms, start, end));
        EXPECT_TRUE(*result == 0);
        EXPECT_OK(cu().cuStreamSynchronize(other));
        EXPECT_TRUE(*result == 2);
        EXPECT_OK(cu().cuEventElapsedTime(&ms, start, end));
        EXPECT_TRUE(ms > 1);
    });
}

TEST_CASE("an illegal address is reported by the next wait, and by every call after it") {
    check_scenario([] {
        const Gpu gpu;
        CUdeviceptr address = 0;
        CUfunction store = gpu.function("store");
        EXPECT_OK(gpu.launch(store, {}, 1LL << 40));
        EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, cu().cuStreamSynchronize(gpu.stream));
        EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, cu().cuCtxSynchronize());
        EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, cu().cuMemAlloc(&address, 4));
        EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, cu().cuMemFree(gpu.buffer));
        EXPECT(CUDA_ERROR_ILLEGAL_ADDRESS, gpu.launch(store));
    });
}

TEST_CASE("the host cannot read device memory, nor a kernel the host's unless the device says so") {
    check_scenario([] {
        const Gpu gpu;
        pass_on_segmentation_fault();
        fmt::print(stderr, "the host read {}\n", int{*reinterpret_cast<volatile int*>(gpu.buffer)});
    });
    check_scenario([] {
        Gpu gpu;
        const bool reachable = device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0;
        gpu.buffer = address_of(host_pages());
        EXPECT_OK(gpu.launch(gpu.function("store")));
        EXPECT(reachable ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS, cu().cuCtxSynchronize());
    });
}
