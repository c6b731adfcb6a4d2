#include "tests/bench/cpu/workloads.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace gputune {
namespace {

float* reals(void* array) {
    return static_cast<float*>(array);
}
int* wholes(void* array) {
    return static_cast<int*>(array);
}

void plain_saxpy(int n, void* const* arrays) {
    const float* x = reals(arrays[0]);
    float* y = reals(arrays[1]);
#pragma omp parallel for simd
    for (int i = 0; i < n; ++i) {
        y[i] += 2.5F * x[i];
    }
}

void plain_scale(int n, void* const* arrays) {
    const float* x = reals(arrays[0]);
    float* y = reals(arrays[1]);
#pragma omp parallel for simd
    for (int i = 0; i < n; ++i) {
        y[i] = 2 * x[i];
    }
}

void plain_stencil(int n, void* const* arrays) {
    const float* in = reals(arrays[0]);
    float* out = reals(arrays[1]);
#pragma omp parallel for
    for (int y = 1; y < n - 1; ++y) {
#pragma omp simd
        for (int i = y * n + 1; i < y * n + n - 1; ++i) {
            out[i] = 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
        }
    }
}

void plain_transpose(int n, void* const* arrays) {
    const float* in = reals(arrays[0]);
    float* out = reals(arrays[1]);
#pragma omp parallel for
    for (int top = 0; top < n; top += 8) {
        for (int x = 0; x < n; ++x) {
            for (int y = top; y < top + 8; ++y) {
                out[x * n + y] = in[y * n + x];
            }
        }
    }
}

void plain_reduction(int n, void* const* arrays) {
    const int* in = wholes(arrays[0]);
    int total = 0;
#pragma omp parallel for simd reduction(+ : total)
    for (int i = 0; i < n; ++i) {
        total += in[i];
    }
    *wholes(arrays[1]) += total;
}

void plain_histogram(int n, void* const* arrays) {
    const int* in = wholes(arrays[0]);
    int* counts = wholes(arrays[1]);
#pragma omp parallel for reduction(+ : counts[ : 256])
    for (int i = 0; i < n; ++i) {
        ++counts[in[i]];
    }
}

void plain_matmul(int n, void* const* arrays) {
    const float* a = reals(arrays[0]);
    const float* b = reals(arrays[1]);
#pragma omp parallel for
    for (int row = 0; row < n; ++row) {
        float* c = reals(arrays[2]) + row * n;
        std::fill_n(c, n, 0);
        for (int k = 0; k < n; ++k) {
#pragma omp simd
            for (int column = 0; column < n; ++column) {
                c[column] += a[row * n + k] * b[k * n + column];
            }
        }
    }
}

void plain_nbody(int n, void* const* arrays) {
    const float* bodies = reals(arrays[0]);
    float* pull = reals(arrays[1]);
#pragma omp parallel for
    for (int i = 0; i < n; ++i) {
        float x = 0;
        float y = 0;
        float z = 0;
        for (int j = 0; j < n; ++j) {
            const float dx = bodies[4 * j] - bodies[4 * i];
            const float dy = bodies[4 * j + 1] - bodies[4 * i + 1];
            const float dz = bodies[4 * j + 2] - bodies[4 * i + 2];
            const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + 0.01F);
            const float force = bodies[4 * j + 3] * inverse * inverse * inverse;
            x += dx * force;
            y += dy * force;
            z += dz * force;
        }
        pull[i] = x;
        pull[n + i] = y;
        pull[2 * n + i] = z;
    }
}

void plain_black_scholes(int n, void* const* arrays) {
    const float* spot = reals(arrays[0]);
    const float* years = reals(arrays[1]);
    float* call = reals(arrays[2]);
#pragma omp parallel for simd
    for (int i = 0; i < n; ++i) {
        const float spread = 0.3F * sqrtf(years[i]);
        const float d = (logf(spot[i]) + 0.065F * years[i]) / spread;
        call[i] =
            0.5F * (spot[i] * erfcf(-0.70710678F * d) - expf(-0.02F * years[i]) * erfcf(0.70710678F * (spread - d)));
    }
}

void plain_spmv(int n, void* const* arrays) {
    const int* starts = wholes(arrays[0]);
#pragma omp parallel for
    for (int row = 0; row < n; ++row) {
        float sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; ++at) {
            sum += reals(arrays[2])[at] * reals(arrays[3])[wholes(arrays[1])[at]];
        }
        reals(arrays[4])[row] = sum;
    }
}

BenchArray zero_array(std::size_t count, bool real = true) {
    return {std::vector<std::uint32_t>(count), real};
}

auto covering(std::int64_t width, std::int64_t height = 1) {
    return [=](const Extent& block) { return Extent{width / block[0], height / block[1], 1}; };
}

} // namespace

BenchArray random_array(std::size_t count, double low, double high, bool real) {
    static std::mt19937 generator(1);
    BenchArray array = zero_array(count, real);
    for (std::uint32_t& word : array.words) {
        const double value = std::uniform_real_distribution(low, high)(generator);
        word = real ? std::bit_cast<std::uint32_t>(static_cast<float>(value)) : static_cast<std::uint32_t>(value);
    }
    return array;
}

std::vector<Workload> workloads() {
    constexpr int many = 1 << 20;
    const std::vector<Extent> lines = {{32, 1, 1}, {64, 1, 1}, {128, 1, 1}, {256, 1, 1}, {1024, 1, 1}};
    const std::vector<Extent> patches = {{16, 16, 1}, {32, 8, 1}, {32, 32, 1}, {64, 4, 1}, {256, 1, 1}};
    const std::vector<Extent> squares = {{8, 8, 1}, {16, 16, 1}, {32, 32, 1}};
    const BenchArray x = random_array(many, 0.5, 2);
    const BenchArray y = random_array(many, 0.5, 2);
    const BenchArray bytes = random_array(many, 0, 256, false);
    const BenchArray matrix = random_array(256 * 256, -1, 1);
    BenchArray starts = random_array(65537, 4, 28, false);
    std::exclusive_scan(starts.words.begin(), starts.words.end(), starts.words.begin(), 0U);
    const std::size_t entries = starts.words.back();
    return {
        {"saxpy", many, {x, y}, lines, covering(many), plain_saxpy},
        {"stencil", 1024, {x, zero_array(many)}, patches, covering(1024, 1024), plain_stencil},
        {"transpose",
         1024,
         {x, zero_array(many)},
         {{16, 16, 1}, {32, 8, 1}, {32, 32, 1}, {64, 16, 1}},
         [](const Extent& block) { return Extent{1024 / block[0], 1024 / block[0], 1}; },
         plain_transpose},
        {"reduction", many, {bytes, zero_array(1, false)}, lines, covering(many), plain_reduction},
        {"histogram", many, {bytes, zero_array(256, false)}, lines, covering(many / 16), plain_histogram},
        {"matmul", 256, {matrix, matrix, zero_array(256 * 256)}, squares, covering(256, 256), plain_matmul},
        {"nbody", 2048, {random_array(4 * 2048, 0, 1), zero_array(3 * 2048)}, lines, covering(2048), plain_nbody},
        {"black_scholes", many, {x, y, zero_array(many)}, lines, covering(many), plain_black_scholes},
        {"grid_stride", many, {x, y}, lines, covering(many / 64), plain_saxpy},
        {"naive_matmul", 256, {matrix, matrix, zero_array(256 * 256)}, patches, covering(256, 256), plain_matmul},
        {"spmv",
         65536,
         {starts, random_array(entries, 0, 65536, false), random_array(entries, -1, 1), x, zero_array(65536)},
         lines,
         covering(65536),
         plain_spmv},
        {"scale4", many, {x, zero_array(many)}, lines, covering(many / 4), plain_scale},
    };
}

} // namespace gputune
