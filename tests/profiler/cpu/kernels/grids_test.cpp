#include "tests/profiler/cpu/kernels/kernel_job.hpp"

#include <algorithm>
#include <deque>

using namespace gputune;

TEST_CASE("breadth-first search") {
    constexpr int n = 1500;
    std::vector<int> nodes;
    int edge_count = 0;
    for (const int degree : random_values<int>(n, 1, 5)) {
        nodes.insert(nodes.end(), {edge_count, degree});
        edge_count += degree;
    }
    const auto edges = random_values<int>(edge_count, 0, n - 1, 2);
    std::vector<int> depths(n, -1);
    depths[0] = 0;
    for (std::deque<int> queue{0}; !queue.empty(); queue.pop_front()) {
        const int node = queue.front();
        for (int edge = nodes[2 * node]; edge < nodes[2 * node] + nodes[2 * node + 1]; ++edge) {
            if (depths[edges[edge]] < 0) {
                depths[edges[edge]] = depths[node] + 1;
                queue.push_back(edges[edge]);
            }
        }
    }
    REQUIRE(std::ranges::max(depths) > 5);
    KernelJob("bfs", "grid: [1], block: [128]").input(nodes).input(edges).updated(std::vector(n, -1), depths).check();
}

TEST_CASE("heat flow over several steps") {
    constexpr int width = 47;
    constexpr int height = 33;
    const auto start = random_values<float>(width * height, 0, 10);
    const auto power = random_values<float>(width * height, 0, 1, 2);
    auto heat = start;
    for (int step = 0; step < 3; ++step) {
        const auto at = [old = heat](int x, int y) {
            return old[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
        };
        for (int y = 0; y < height; ++y) {
            for (int x = 0; x < width; ++x) {
                heat[y * width + x] = 0.6F * at(x, y) +
                                      0.1F * (at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1)) +
                                      power[y * width + x];
            }
        }
    }
    KernelJob job("hotspot", "grid: [5, 4], block: [16, 16]");
    job.input(start).input(power).output(heat).number(width).number(height).number(3).check();
}

TEST_CASE("sequence alignment") {
    constexpr int length = 48;
    const auto first = random_values<signed char>(6 * length, 0, 3);
    const auto second = random_values<signed char>(6 * length, 0, 3, 2);
    std::vector<short> scores;
    for (int base = 0; base < 6 * length; base += length) {
        std::array<std::array<int, length + 1>, length + 1> best{};
        for (int i = 0; i <= length; ++i) {
            for (int j = 0; j <= length; ++j) {
                best[i][j] =
                    i == 0 || j == 0
                        ? -2 * (i + j)
                        : std::max({best[i - 1][j - 1] + (first[base + i - 1] == second[base + j - 1] ? 3 : -1),
                                    best[i - 1][j] - 2, best[i][j - 1] - 2});
            }
        }
        scores.push_back(static_cast<short>(best[length][length]));
    }
    KernelJob("needleman_wunsch", "grid: [6], block: [48]").input(first).input(second).output(scores).check();
}

TEST_CASE("Laplace's equation in three dimensions") {
    const auto in = random_values<double>(23 * 11 * 9, -1, 1);
    auto out = in;
    for (int z = 1; z < 8; ++z) {
        for (int y = 1; y < 10; ++y) {
            for (int i = z * 253 + y * 23 + 1; i < z * 253 + y * 23 + 22; ++i) {
                out[i] = (in[i - 253] + in[i - 23] + in[i - 1] + in[i + 1] + in[i + 23] + in[i + 253]) / 6;
            }
        }
    }
    for (const char* launch : {"grid: [4, 4, 2], block: [7, 3, 5]", "grid: [3, 3, 5], block: [8, 4, 2]"}) {
        KernelJob("laplace3d", launch).input(in).output(out).argument("type: int3, value: [23, 11, 9]").check();
    }
}

TEST_CASE("Sobel filter") {
    constexpr int width = 101;
    constexpr int height = 19;
    const auto image = random_values<unsigned char>(width * height, 0, 255);
    std::vector<unsigned char> edges;
    for (int i = 0; i < width * height; ++i) {
        int across = 0;
        int down = 0;
        for (int tap = 0; tap < 9; ++tap) {
            const int dx = tap % 3 - 1;
            const int dy = tap / 3 - 1;
            const int value =
                image[std::clamp(i / width + dy, 0, height - 1) * width + std::clamp(i % width + dx, 0, width - 1)];
            across += value * dx * (2 - dy * dy);
            down += value * dy * (2 - dx * dx);
        }
        edges.push_back(std::min(255, (std::abs(across) + std::abs(down)) / 3));
    }
    KernelJob("sobel", "grid: [8], block: [250]").input(image).output(edges).number(width).number(height).check();
}

TEST_CASE("row convolution") {
    constexpr int width = 75;
    const auto in = random_values<float>(width * 12, -1, 1);
    const auto taps = random_values<float>(9, -1, 1, 2);
    std::vector<float> out(in.size());
    for (int i = 0; i < width * 12; ++i) {
        for (int x = std::max(0, i % width - 4); x <= std::min(width - 1, i % width + 4); ++x) {
            out[i] += taps[4 + i % width - x] * in[i - i % width + x];
        }
    }
    KernelJob job("convolution", "grid: [5, 3], block: [16, 4], shared: 4 * 24 * 4");
    job.with("symbols: [{name: 'filter::taps', type: float, fill: " + job.file(taps) + "}]");
    job.input(in).output(out).number(width).check();
}

TEST_CASE("Mandelbrot set") {
    constexpr long long one = 1 << 24;
    std::vector<int> counts;
    for (int pixel = 0; pixel < 70 * 40; ++pixel) {
        const long long c_re = 3 * one * (pixel % 70) / 70 - 2 * one;
        const long long c_im = 2 * one * (pixel / 70) / 40 - one;
        int count = 0;
        for (long long re = 0, im = 0; count < 60 && re * re + im * im <= 4 * one * one; ++count) {
            std::tie(re, im) = std::pair(((re * re - im * im) >> 24) + c_re, ((2 * re * im) >> 24) + c_im);
        }
        counts.push_back(count);
    }
    KernelJob job("mandelbrot", "grid: [3], block: [64]");
    job.output(counts).number(70).number(40).number(60).accumulated<int>({40 + 6}).check();
}
