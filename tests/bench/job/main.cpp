// What it costs to load and resolve each job named on the command line, and to make 100 MB and 1 GB of each kind of
// data beside the cost of the empty shared memory.

#include "profiler/base/statistics.hpp"
#include "profiler/job/data/npy.hpp"
#include "profiler/job/resolve/resolver.hpp"

#include "profiler/job/read/load_job.hpp"
#include <fmt/core.h>

namespace gputune {
namespace {

template <class Work>
double median_ms(int times, const Work& work) {
    std::vector<double> samples;
    for (int run = 0; run < times; ++run) {
        const Stopwatch clock;
        work();
        samples.push_back(clock.elapsed_ms());
    }
    return median(samples);
}

Resolver resolver_for(const fs::path& job) {
    return Resolver(bind_job(load_job(job), {}).front());
}

void time_job(const fs::path& job) {
    const Resolver resolver = resolver_for(job);
    const Config& config = resolver.job().default_config;
    const double load = median_ms(21, [&] { return resolver_for(job).fingerprint(config); });
    const double resolve = median_ms(1001, [&] { return resolver.resolve(config); });
    fmt::print("{:<20} load and fingerprint {:.2f} ms, resolve {:.1f} us\n", job.stem().string(), load, resolve * 1000);
}

void time_fills(std::size_t bytes) {
    const TemporaryDirectory folder;
    write_file(folder.path() / "k.cu", "");
    write_file(folder.path() / "x.npy", npy_header(Scalar::float32, bytes / 4) + std::string(bytes, 'x'));
    fmt::print("{} MB: empty {:.0f} ms", bytes / 1000000, median_ms(3, [&] { return Blob("", bytes).bytes().size(); }));
    for (const auto& [type, fill] : {std::pair{Scalar::float32, "random"},
                                     {Scalar::half, "random"},
                                     {Scalar::int32, "{random: [0, 999]}"},
                                     {Scalar::float32, "{normal: [0, 1]}"},
                                     {Scalar::float32, "i % 7 / 2"},
                                     {Scalar::float32, "{file: x.npy}"}}) {
        const fs::path job = folder.path() / "job.yaml";
        write_file(job, fmt::format("source: k.cu\nkernel: k\nblock: 1\ngrid: 1\n"
                                    "arguments: [{{name: x, type: {}, size: {}, fill: {}}}]\n",
                                    name_of(type), bytes / size_of(type), fill));
        fmt::print("; {} {} {:.0f} ms", name_of(type), fill,
                   median_ms(3, [&] { return resolver_for(job).resolve({}); }));
    }
    fmt::print("\n");
}

} // namespace
} // namespace gputune

int main(int argc, char** argv) {
    for (int index = 1; index < argc; ++index) {
        gputune::time_job(argv[index]);
    }
    gputune::time_fills(100'000'000);
    gputune::time_fills(1'000'000'000);
}
