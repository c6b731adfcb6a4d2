#include "tests/profiler/cpu/kernels/kernel_job.hpp"

#include <algorithm>
#include <numeric>

using namespace gputune;

TEST_CASE("block scan") {
    const auto in = random_values<int>(5 * 512, -50, 50);
    std::vector<int> sums(in.size());
    for (int base = 0; base < 5 * 512; base += 512) {
        std::exclusive_scan(in.begin() + base, in.begin() + base + 512, sums.begin() + base, 0);
    }
    KernelJob("block_scan", "grid: [5], block: [256], shared: 528 * 4").input(in).output(sums).check();
}

TEST_CASE("chained scan") {
    const auto in = random_values<long long>(5000, -1e12, 1e12);
    std::vector<long long> sums(in.size());
    std::inclusive_scan(in.begin(), in.end(), sums.begin());
    KernelJob job("chained_scan", "grid: [40], block: [128]");
    job.input(in).output(sums).number(5000).zeros("int64", 40).zeros("int32", 40).accumulated<unsigned>({40}).check();
}

TEST_CASE("bitonic sort") {
    const auto keys = random_values<unsigned>(3 * 512, 0, 4e9);
    auto sorted = keys;
    for (int base = 0; base < 3 * 512; base += 512) {
        std::sort(sorted.begin() + base, sorted.begin() + base + 512);
    }
    const auto values_of = [](const std::vector<unsigned>& all) {
        std::vector<float> values(all.size());
        std::ranges::transform(all, values.begin(), [](unsigned key) { return key % 1000; });
        return values;
    };
    KernelJob job("bitonic_sort<512>", "grid: [3], block: [256]");
    job.updated(keys, sorted).updated(values_of(keys), values_of(sorted)).check();
}

TEST_CASE("merge path") {
    auto a = random_values<int>(1001, 0, 900);
    auto b = random_values<int>(555, 200, 1200, 2);
    std::ranges::sort(a);
    std::ranges::sort(b);
    std::vector<int> merged(a.size() + b.size());
    std::ranges::merge(a, b, merged.begin());
    KernelJob("merge_path", "grid: [3], block: [96]").input(a).number(1001).input(b).number(555).output(merged).check();
}

TEST_CASE("compaction by votes") {
    constexpr int blocks = 9;
    const auto in = random_values<int>(blocks * 128, -100, 100);
    std::vector<int> kept(in.size());
    std::vector<int> counts;
    std::vector<int> flags;
    for (int base = 0; base < blocks * 128; base += 128) {
        const auto block = in.begin() + base;
        const auto end = std::copy_if(block, block + 128, kept.begin() + base, [](int value) { return value > 0; });
        counts.push_back(static_cast<int>(end - kept.begin()) - base);
        for (auto warp = block; warp != block + 128; warp += 32) {
            const auto [least, most] = std::minmax_element(warp, warp + 32);
            flags.push_back((*most > 95) + 2 * (*least > -96) + 4 * (std::count(block, block + 128, 7) > 0) +
                            8 * (std::count(block, block + 128, 9) == 0));
        }
    }
    KernelJob("compact", "grid: [9], block: [128]").input(in).accumulated(kept).output(counts).output(flags).check();
}

TEST_CASE("digit ranks by matching") {
    constexpr int n = 1003;
    const auto keys = random_values<unsigned>(n, 0, 4e9);
    std::vector<int> ranks(n);
    std::vector<unsigned> histogram(16);
    std::vector<unsigned> largest(n);
    for (int i = 0; i < n; ++i) {
        histogram[keys[i] / 16 % 16] += 1;
        for (int other = i - i % 32; other < std::min(n, i - i % 32 + 32); ++other) {
            ranks[i] += other < i && keys[other] / 16 % 16 == keys[i] / 16 % 16;
            largest[i] = std::max(largest[i], keys[other]);
        }
    }
    KernelJob job("digit_ranks", "grid: [16], block: [64]");
    job.input(keys).number(n).output(ranks).accumulated(histogram).output(largest).check();
}

TEST_CASE("reduction through volatile shared memory") {
    const auto in = random_values<int>(10007, -1000, 1000);
    std::vector<int> sums(4);
    for (std::size_t i = 0; i < in.size(); ++i) {
        sums[i / 256 % 4] += in[i];
    }
    KernelJob("reduce_volatile<256>", "grid: [4], block: [256]").input(in).output(sums).number(10007).check();
}

TEST_CASE("reduction finished by the last block") {
    const auto in = random_values<float>(20011, 0, 1);
    KernelJob job("reduce_last_block", "grid: [37], block: [128], shared: 1024");
    job.input(in).number(20011).zeros("double", 37).accumulated<unsigned>({0});
    job.output<double>({std::accumulate(in.begin(), in.end(), 0.0)}).check();
}

TEST_CASE("scan and reduction by CUB") {
    constexpr int n = 1000;
    const auto in = random_values<int>(n, 1, 5000);
    std::vector<int> sums(n);
    std::vector<int> largest;
    std::vector<int> warp_sums(3);
    for (int base = 0; base < n; base += 384) {
        const auto end = in.begin() + std::min(n, base + 384);
        std::exclusive_scan(in.begin() + base, end, sums.begin() + base, 0);
        largest.push_back(*std::max_element(in.begin() + base, end));
        for (int lane = 0; lane < 32; ++lane) {
            warp_sums[base / 384] += in[base + 3 * lane];
        }
    }
    KernelJob job("cub_scan<128, 3>", "grid: [3], block: [128]");
    job.input(in).number(n).output(sums).output(largest).output(warp_sums).check();
}
