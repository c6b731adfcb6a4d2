// A program that leaves a made-up trace where the injected library would, to time the summary through the command:
//     /usr/bin/time -v gputune profile --json -o out.json -- bench_trace LAUNCHES KERNELS THREADS
// The summary's time is the elapsed time less the `wall_ms` in out.json.

#include "profiler/base/files.hpp"
#include "profiler/trace/trace_writer.hpp"

#include <fmt/core.h>

#include <random>
#include <utility>

int main(int argc, char** argv) {
    using namespace gputune;
    using namespace gputune::trace;
    const auto folder = environment_variable(folder_variable);
    if (argc != 4 || !folder) {
        fmt::print(stderr, "usage: gputune profile -- bench_trace LAUNCHES KERNELS THREADS\n");
        return 2;
    }
    Writer writer(*folder, "bench_trace");
    writer.add(Device{{}, 0, 0, 9, 0, 132, 64, 65536, 233472}, "made-up GPU");
    const std::uint32_t kernels = std::stoul(argv[2]);
    for (std::uint32_t kernel = 0; kernel < kernels; ++kernel) {
        writer.operation({.block = {128, 1, 1}, .registers = 32 + kernel % 100},
                         fmt::format("_ZN2at6native18elementwise_kernelILi{}EfEEviPT0_", kernel));
    }
    // Each thread has a stream, and a buffer of the size that CUPTI is given.
    constexpr std::size_t records_in_buffer = 2400;
    std::vector<std::vector<Event>> buffers(std::stoul(argv[3]));
    std::mt19937 random(1);
    std::uint64_t now_ns = 1;
    for (std::uint64_t left = std::stoull(argv[1]); left > 0; --left) {
        const std::uint32_t thread = random() % buffers.size();
        const std::uint32_t kernel = random() % kernels;
        now_ns += random() % 8000;
        buffers[thread].push_back(
            {now_ns, now_ns + 2000 + random() % 4000, pack_grid(1 + random() % 5000, 1, 1), kernel, thread});
        if (buffers[thread].size() == records_in_buffer) {
            writer.add(std::exchange(buffers[thread], {}));
        }
    }
    for (const std::vector<Event>& buffer : buffers) {
        writer.add(buffer);
    }
    writer.add(Tag::finished);
}
