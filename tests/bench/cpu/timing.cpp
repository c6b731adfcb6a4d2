#include "tests/bench/cpu/timing.hpp"

#include "profiler/base/error.hpp"
#include "profiler/base/files.hpp"
#include "profiler/base/scalar.hpp"
#include "profiler/base/statistics.hpp"

#include <cmath>

namespace gputune {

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

double at_best_block(const Workload& workload, const std::function<double(const Extent&)>& time) {
    double best = INFINITY;
    for (const Extent& block : workload.blocks) {
        best = std::min(best, time(block));
    }
    return best;
}

std::string source_of(const Workload& workload, const Extent& block, const char* dialect) {
    return fmt::format("#define BX {}\n#define BY {}\n{}{}", block[0], block[1], dialect,
                       read_file(fs::path(KERNEL_FOLDER) / (workload.name + ".cu")));
}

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

HostArrays::HostArrays(const Workload& workload) {
    for (const BenchArray& array : workload.arrays) {
        owners.emplace_back(std::aligned_alloc(4096, (array.words.size() / 1024 + 1) * 4096), std::free);
        pointers.push_back(std::memcpy(owners.back().get(), array.words.data(), 4 * array.words.size()));
    }
}

} // namespace gputune
