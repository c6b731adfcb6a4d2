// The baselines run a block's threads on operating-system threads, with pthread barriers and a pthread mutex.

#include "profiler/base/error.hpp"
#include "profiler/base/machine.hpp"
#include "profiler/base/statistics.hpp"
#include "tests/bench/cpu/device_timing.hpp"

#include <pthread.h>

#include <algorithm>
#include <mutex>
#include <thread>

namespace gputune {
namespace {

constexpr int block_size = 256;

class Team {
public:
    explicit Team(int size) : size_(size) { pthread_barrier_init(&barrier_, nullptr, size); }
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;
    ~Team() { pthread_barrier_destroy(&barrier_); }

    void wait() { pthread_barrier_wait(&barrier_); }
    void add(int& counter, int amount) {
        const std::lock_guard lock(mutex_);
        counter += amount;
    }

    /// Gives each member its share [first, end) of `items`. Starting the threads is not timed.
    double time(int items, const std::function<void(int first, int end)>& work) {
        return typical_ms([&] {
            std::vector<double> elapsed(size_);
            std::vector<std::jthread> members;
            members.reserve(size_);
            for (int member = 0; member < size_; ++member) {
                members.emplace_back([&, member] {
                    // Left to the system, two members may share a core, and then never contend.
                    cpu_set_t own;
                    CPU_ZERO(&own);
                    CPU_SET(processors_[member % processors_.size()], &own);
                    sched_setaffinity(0, sizeof own, &own);
                    wait();
                    const Stopwatch stopwatch;
                    work(items / size_ * member, items / size_ * (member + 1));
                    wait();
                    elapsed[member] = stopwatch.elapsed_ms();
                });
            }
            members.clear();
            return std::ranges::max(elapsed);
        });
    }

private:
    std::vector<int> processors_ = processors_of("cpu");
    int size_;
    pthread_barrier_t barrier_{};
    std::mutex mutex_;
};

Workload counting_workload(const std::string& name, int n, bool by_value) {
    const auto count_values = [](int count, void* const* arrays) {
        std::for_each_n(static_cast<int*>(arrays[0]), count, [&](int value) { ++static_cast<int*>(arrays[1])[value]; });
    };
    const auto add_values = [](int count, void* const* arrays) {
        std::for_each_n(static_cast<int*>(arrays[0]), count,
                        [&](int value) { *static_cast<int*>(arrays[1]) += value; });
    };
    return {name,
            n,
            {random_array(n, 0, 256, false), random_array(256, 0, 1, false)},
            {},
            [n](const Extent&) { return Extent{n / block_size, 1, 1}; },
            by_value ? +count_values : +add_values};
}

double on_device(Device& device, const Workload& workload, std::int64_t lanes = 32) {
    return time_device(device, workload, {block_size, 1, 1}, {{"cpu.lanes", lanes}}).run_ms;
}

void compare_atomics(Device& device) {
    constexpr int n = 1 << 20;
    for (const std::string name : {"one_counter", "global_histogram", "tickets"}) {
        const bool by_value = name != "one_counter";
        const Workload workload = counting_workload(name, n, by_value);
        std::vector<int> counts(256);
        Team team(device.info().sms);
        const double locked = team.time(n, [&](int first, int end) {
            for (int i = first; i < end; ++i) {
                team.add(counts[by_value ? workload.arrays[0].words[i] : 0], 1);
            }
        });
        const double ours = on_device(device, workload);
        fmt::print("{:17} {:.2f} ns an atomic, {:.1f} ns with a mutex: {:.1f}x\n", name, ours * 1e6 / n,
                   locked * 1e6 / n, locked / ours);
    }
}

void compare_barriers(Device& device) {
    constexpr int steps = 20000;
    const auto sums = [](int n, void* const* arrays) {
        std::fill_n(static_cast<int*>(arrays[0]), block_size, n / 2 * (n - 1));
    };
    const Workload workload{
        "barriers", steps, {random_array(block_size, 0, 1, false)}, {}, [](const Extent&) { return Extent{1, 1, 1}; },
        sums};
    const double ours = on_device(device, workload) / steps;
    for (const int size : {block_size, block_size / 32, 2}) {
        Team team(size);
        const double theirs = team.time(size, [&](int, int) {
            for (int step = 0; step < 100; ++step) {
                team.wait();
            }
        }) / 100;
        fmt::print("barrier of 256 threads {:.1f} ns, pthread barrier of {} threads {:.0f} ns: {:.0f}x\n", ours * 1e6,
                   size, theirs * 1e6, theirs / ours);
    }
}

/// The kernel `reduction`, with `members` system threads sharing each block's threads.
double reduce_with_pthreads(const Workload& workload, int members) {
    Team team(members);
    std::vector<int> partial(block_size);
    int total = 0;
    return team.time(block_size, [&](int first, int end) {
        for (int base = 0; base < workload.n; base += block_size) {
            std::copy_n(&workload.arrays[0].words[base + first], end - first, &partial[first]);
            team.wait();
            for (int reach = block_size / 2; reach > 0; reach /= 2) {
                for (int thread = first; thread < std::min(end, reach); ++thread) {
                    partial[thread] += partial[thread + reach];
                }
                team.wait();
            }
            if (first == 0) {
                team.add(total, partial[0]);
            }
        }
    });
}

/// The kernel `one_counter` likewise. A member adds up its own threads' values before it takes the lock.
double count_with_pthreads(const Workload& workload, int members) {
    Team team(members);
    int total = 0;
    return team.time(block_size, [&](int first, int end) {
        for (int base = 0; base < workload.n; base += block_size) {
            int sum = 0;
            for (int thread = first; thread < end; ++thread) {
                sum += static_cast<int>(workload.arrays[0].words[base + thread]);
            }
            team.add(total, sum);
        }
    });
}

void compare_gains(Device& device, const Workload& workload, double (*with_pthreads)(const Workload&, int)) {
    const double neither = with_pthreads(workload, block_size);
    fmt::print("{:12} neither {:.2f} ms; coarsening alone {:.1f}x, synchronisation alone {:.1f}x, both {:.1f}x\n",
               workload.name, neither, neither / with_pthreads(workload, block_size / 32),
               neither / on_device(device, workload, 1), neither / on_device(device, workload));
}

} // namespace

void compare_synchronisation(Device& device) {
    compare_atomics(device);
    compare_barriers(device);
    compare_gains(device, counting_workload("reduction", 1 << 14, false), reduce_with_pthreads);
    compare_gains(device, counting_workload("one_counter", 1 << 20, false), count_with_pthreads);
}

} // namespace gputune
