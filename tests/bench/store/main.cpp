// The parts of tests/bench/store.py that must be timed inside one process.

#include "profiler/base/statistics.hpp"
#include "tests/db/samples.hpp"
#include "tests/tool/api/simulated_kernel.hpp"

#include <gputune/balance.h>

#include <numeric>

namespace gputune {
namespace {

/// Six parameters, five launches and one failure in eight.
Trial made_up_trial(std::int64_t number, std::mt19937& random) {
    Config config;
    double time = std::lognormal_distribution(0.0, 0.2)(random);
    for (const char* name : {"BLOCK_X", "BLOCK_Y", "TILE_X", "TILE_Y", "UNROLL", "VECTOR"}) {
        config.push_back({name, std::int64_t{1} << (number % 10)});
        time *= 1 + static_cast<double>(number % 10) / static_cast<double>(config.size());
        number /= 10;
    }
    Trial trial = random() % 8 == 0
                      ? samples::failed(config, Status::limits, fmt::format("{} threads are too many", random() % 9000))
                      : samples::timed(config, time);
    trial.samples_ms = {time, time * 1.013, time * 0.991, time * 1.002, time * 0.997};
    trial.steps = samples::winner(config, time).steps;
    trial.identity = hash_bytes(to_string(config));
    return trial;
}

/// Ten sizes of each job.
void fill(const char* path, int tunings, int trials) {
    const Store store = Store::open_to_write(path);
    std::mt19937 random(1);
    RunSpec spec = samples::spec();
    spec.parameters.clear();
    for (const Setting& setting : made_up_trial(0, random).config) {
        spec.parameters.push_back({setting.name, {1, 2, 4, 8, 16, 32, 64, 128, 256, 512}});
    }
    const bool one_by_one = tunings * trials <= 10'000;
    const Stopwatch clock;
    for (int tuning = 0; tuning < tunings; ++tuning) {
        Run run(store, samples::context(1000 + tuning % 10, "v1", fmt::format("job{}", tuning / 10)), spec);
        const auto add_all = [&] {
            for (int trial = 0; trial < trials; ++trial) {
                run.add(made_up_trial(trial, random), trial);
            }
        };
        if (one_by_one) {
            add_all();
        } else {
            store.connection().transaction(add_all);
        }
        run.finish("trials", samples::winner(made_up_trial(0, random).config, 1));
    }
    if (one_by_one) {
        fmt::print("commit: {:.0f} us a trial\n", 1e3 * clock.elapsed_ms() / tunings / trials);
    }
}

template <class Call>
double nanoseconds_each(int calls, Call call) {
    const Stopwatch clock;
    for (int index = 0; index < calls; ++index) {
        call(index);
    }
    return 1e6 * clock.elapsed_ms() / calls;
}

/// The first look-up includes opening the store.
void look_up(const char* path) {
    const Stopwatch clock;
    const Results results(path);
    const auto find = [&](const char* size, int flags) {
        if (gputune_int(gputune_lookup(results.handle(), "job0", "Sample GPU", size, flags), "VECTOR", 0) == 0) {
            throw std::runtime_error(gputune_error());
        }
    };
    find("N=1000", GPUTUNE_EXACT_ONLY);
    const double first = clock.elapsed_ms();
    fmt::print(
        "{} {} {}\n", 1e6 * first, nanoseconds_each(200'000, [&](int) { find("N=1000", GPUTUNE_EXACT_ONLY); }),
        nanoseconds_each(1000, [&](int size) { find(fmt::format("N={}", 5000 + size).c_str(), GPUTUNE_NEAREST); }));
}

void choose_online() {
    const auto fresh = [](const SimulatedKernel& kernel, const Results& results) {
        return Online(results, "bench", kernel.blocks, "GPU");
    };
    // A folder that does not exist, so that nothing is saved.
    const Results results("no such folder/gputune.db");
    std::vector<double> regrets;
    for (unsigned seed = 100; seed < 300; ++seed) {
        SimulatedKernel kernel(seed);
        Online online = fresh(kernel, results);
        kernel.run(online, 32);
        regrets.push_back(100 * (kernel.run(online, 968) - 1));
    }
    fmt::print("simulated regret: mean {:.1f}%, worst {:.1f}% of {}\n",
               std::reduce(regrets.begin(), regrets.end()) / 200, quantile(regrets, 1), regrets.size());
    for (const std::size_t count : {32, 320}) {
        std::vector<std::int64_t> values(count);
        std::iota(values.begin(), values.end(), 100);
        Online online(results, "bench", values, "GPU");
        fmt::print("online choice and report, {} values: {:.0f} ns\n", count,
                   nanoseconds_each(1'000'000, [&](int index) {
                       const std::int64_t value = online.next();
                       online.report(value, static_cast<double>(value + index % 3));
                   }));
    }
}

void balance() {
    for (const std::size_t devices : {4, 40}) {
        const std::unique_ptr<gputune_balancer, void (*)(gputune_balancer*)> balancer(
            gputune_balance_open(devices, 1'000'000), gputune_balance_close);
        std::vector<double> times(devices);
        fmt::print("portions and a report, {} devices: {:.0f} ns\n", devices, nanoseconds_each(20'000, [&](int index) {
                       for (std::size_t device = 0; device < devices; ++device) {
                           const auto units =
                               static_cast<double>(gputune_balance_portion(balancer.get(), device).count);
                           times[device] = units * static_cast<double>(100 + 10 * device + (index + device) % 3);
                       }
                       gputune_balance_report(balancer.get(), times.data());
                   }));
    }
}

} // namespace
} // namespace gputune

int main(int argc, char** argv) {
    const std::string_view task = argc > 1 ? argv[1] : "";
    if (task == "fill" && argc == 5) {
        gputune::fill(argv[2], std::stoi(argv[3]), std::stoi(argv[4]));
    } else if (task == "lookup" && argc == 3) {
        gputune::look_up(argv[2]);
    } else if (task == "online") {
        gputune::choose_online();
    } else if (task == "balance") {
        gputune::balance();
    } else {
        fmt::print(stderr, "usage: bench_store fill STORE TUNINGS TRIALS | lookup STORE | online | balance\n");
        return 2;
    }
}
