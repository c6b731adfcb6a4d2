// bench_compile JOB COUNT: how many of the job's configurations the pool compiles in a second, for sm_90.

#include "profiler/base/statistics.hpp"
#include "profiler/client/executor.hpp"
#include "profiler/job/resolve/resolver.hpp"
#include "tuner/space/space.hpp"

#include "profiler/job/read/load_job.hpp"
#include <atomic>
#include <thread>

int main(int argc, char** argv) {
    using namespace gputune;
    if (argc != 3) {
        fmt::print(stderr, "usage: bench_compile JOB COUNT\n");
        return 2;
    }
    const std::unique_ptr<Executor> executor = open_compile_only_executor("sm_90");
    const Resolver resolver(bind_job(load_job(argv[1]), executor->info()).front());
    const Space space(resolver.job().parameters, resolver.job().constraints, resolver.job().scope);
    std::mt19937_64 random(1);
    const std::vector<Row> rows = space.sample(std::stoul(argv[2]), random);

    const Stopwatch stopwatch;
    std::atomic<std::size_t> next = 0;
    std::vector<std::jthread> threads(executor->compilers());
    for (std::jthread& thread : threads) {
        thread = std::jthread([&] {
            for (std::size_t index = next++; index < rows.size(); index = next++) {
                executor->compile(resolver.resolve_without_data(space.config(rows[index])).programs.front().request,
                                  {});
            }
        });
    }
    threads.clear();
    fmt::print("{}\n", 1000 * static_cast<double>(rows.size()) / stopwatch.elapsed_ms());
}
