// The driver's calls that allocate, pin, copy and set memory.

#include "tests/stand_in/driver/calls.hpp"
#include "tests/stand_in/driver/gpu.hpp"

#include <fmt/core.h>

#include <cstring>
#include <fstream>

using namespace gputune::stand_in;

namespace {

/// One end of a copy.
struct CopyEnd {
    std::byte* data;
    bool pageable;
    std::string description;
};

CopyEnd copy_end(const Context& context, CUdeviceptr address, std::size_t bytes) {
    require(address != 0);
    if (DeviceMemory::is_device_address(address)) {
        return {context.memory.bytes_at(address, bytes).data(), false, context.memory.describe(address)};
    }
    for (const auto& [start, size] : context.pinned_sizes) {
        if (address - start < size) {
            require(bytes <= start + size - address);
            return {reinterpret_cast<std::byte*>(address), false, "pinned"};
        }
    }
    return {reinterpret_cast<std::byte*>(address), true, "pageable"};
}

void queue_transfer(const Context& context, Stream& stream, std::size_t bytes, std::function<void()> transfer) {
    note(fmt::format("bytes {} stream {}", bytes, stream.number()));
    stream.queue(context.now_ns, [bytes, transfer = std::move(transfer)](std::uint64_t start_ns) {
        transfer();
        return start_ns + gpu::least_copy_ns + bytes / gpu::bytes_per_ns;
    });
}

bool is_mapped_writable(std::uint64_t start, std::uint64_t end) {
    std::ifstream maps("/proc/self/maps");
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    char dash = 0;
    for (std::string rest; std::getline(maps >> std::hex >> from >> dash >> to, rest);) {
        if (from <= start && start < to && rest.starts_with(" rw")) {
            start = to;
        }
    }
    return start >= end;
}

} // namespace

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
    return serve_in_context("cuMemGetInfo", [&](Context& context) {
        *free = context.memory.free_bytes();
        *total = gpu::memory_bytes;
    });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
    return serve_in_context("cuMemAlloc", [&](Context& context) {
        note(std::to_string(bytes));
        require(address != nullptr);
        *address = context.memory.allocate(bytes);
        context.buffers.insert(*address);
        // A driver does not clear memory. Where no kernel runs, though, zeros are what makes every comparison pass.
        if (runs_kernels()) {
            std::memset(context.memory.bytes_at(*address, bytes).data(), 0xcd, bytes);
        }
    });
}

CUresult cuMemFree(CUdeviceptr address) {
    return serve_in_context("cuMemFree", [&](Context& context) {
        if (address == 0) {
            return;
        }
        require(context.buffers.erase(address) == 1);
        note(context.memory.describe(address));
        context.wait_for_all();
        context.memory.free(address);
    });
}

CUresult cuMemHostRegister(void* host, std::size_t bytes, unsigned flags) {
    return serve_in_context("cuMemHostRegister", [&](Context& context) {
        note(fmt::format("{} flags {}", bytes, flags));
        const auto address = reinterpret_cast<std::uint64_t>(host);
        require(bytes > 0 && flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
        require((flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0 || is_mapped_writable(address, address + bytes));
        for (const auto& [start, size] : context.pinned_sizes) {
            require(address + bytes <= start || start + size <= address, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
        }
        context.pinned_sizes.emplace(address, bytes);
    });
}

CUresult cuMemHostUnregister(void* host) {
    return serve_in_context("cuMemHostUnregister", [&](Context& context) {
        require(context.pinned_sizes.erase(reinterpret_cast<std::uint64_t>(host)) == 1,
                CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
        context.wait_for_all();
    });
}

/// As in a driver, pageable memory is finished with when the call returns, and pinned memory only when the stream is.
CUresult cuMemcpyAsync(CUdeviceptr to_address, CUdeviceptr from_address, std::size_t bytes, CUstream handle) {
    return serve_in_context("cuMemcpyAsync", [&](Context& context) {
        Stream& stream = *context.streams.at(handle);
        if (bytes == 0) {
            return;
        }
        const CopyEnd to = copy_end(context, to_address, bytes);
        const CopyEnd from = copy_end(context, from_address, bytes);
        note(fmt::format("to {} from {}", to.description, from.description));
        std::vector<std::byte> staged(from.data, from.data + (from.pageable ? bytes : 0));
        queue_transfer(context, stream, bytes, [to, from, bytes, staged = std::move(staged)] {
            std::memmove(to.data, from.pageable ? staged.data() : from.data, bytes);
        });
        if (to.pageable) {
            context.wait_for(stream);
        }
    });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, std::size_t bytes, CUstream handle) {
    return serve_in_context("cuMemsetD8Async", [&](Context& context) {
        Stream& stream = *context.streams.at(handle);
        if (bytes == 0) {
            return;
        }
        const CopyEnd to = copy_end(context, address, bytes);
        require(!to.pageable);
        note(fmt::format("{} value {}", to.description, value));
        queue_transfer(context, stream, bytes, [to, value, bytes] { std::memset(to.data, value, bytes); });
    });
}
