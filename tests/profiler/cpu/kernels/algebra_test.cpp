#include "tests/profiler/cpu/kernels/kernel_job.hpp"

#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>

using namespace gputune;

namespace {

/// Multiples of 1/32, which half and bfloat16 hold exactly.
std::vector<float> coarse_values(std::size_t count, int bound, unsigned seed) {
    std::vector<float> values;
    for (const int whole : random_values<int>(count, -32 * bound, 32 * bound, seed)) {
        values.push_back(static_cast<float>(whole) / 32);
    }
    return values;
}

std::string listed(const std::string& type, const std::vector<float>& values) {
    std::string keys = "type: " + type + ", fill: [";
    for (const float value : values) {
        keys += std::to_string(value) + ",";
    }
    return keys + "]";
}

std::vector<double> softmax_of(std::vector<double> scores) {
    double total = 0;
    for (double& score : scores) {
        total += score = std::exp(score);
    }
    for (double& score : scores) {
        score /= total;
    }
    return scores;
}

} // namespace

TEST_CASE("sparse matrix times vector") {
    constexpr int rows = 301;
    const auto lengths = random_values<int>(rows, 0, 40);
    std::vector<int> starts(rows + 1);
    std::inclusive_scan(lengths.begin(), lengths.end(), starts.begin() + 1);
    const auto columns = random_values<int>(starts.back(), 0, rows - 1, 2);
    const auto values = random_values<float>(starts.back(), -1, 1, 3);
    const auto x = random_values<float>(rows, -1, 1, 4);
    std::vector<float> y(rows);
    for (int row = 0; row < rows; ++row) {
        for (int at = starts[row]; at < starts[row + 1]; ++at) {
            y[row] += values[at] * x[columns[at]];
        }
    }
    KernelJob job("spmv", "grid: [5], block: [64]");
    job.number(rows).input(starts).input(columns).input(values).input(x).output(y).check();
}

TEST_CASE("fast Fourier transform") {
    const auto in = random_values<float>(2 * 512, -1, 1);
    std::vector<float> out;
    for (int point = 0; point < 512; ++point) {
        std::complex<double> sum;
        for (int j = point / 256 * 256; j < point / 256 * 256 + 256; ++j) {
            sum +=
                std::complex<double>(in[2 * j], in[2 * j + 1]) * std::polar(1.0, -std::numbers::pi * j * point / 128);
        }
        out.insert(out.end(), {static_cast<float>(sum.real()), static_cast<float>(sum.imag())});
    }
    KernelJob("fft", "grid: [2], block: [128]").input(in).output(out).check();
}

TEST_CASE("LU factors") {
    // The factors come first, and the matrices are their products.
    auto factors = random_values<double>(4 * 256, -0.3, 0.3);
    std::vector<double> matrices(factors.size());
    for (int cell = 0; cell < 4 * 256; ++cell) {
        factors[cell] += cell % 256 % 17 == 0 ? 2 : 0;
    }
    for (int cell = 0; cell < 4 * 256; ++cell) {
        const double* own = &factors[cell - cell % 256];
        const int row = cell % 256 / 16;
        const int column = cell % 16;
        for (int k = 0; k <= std::min(row, column); ++k) {
            matrices[cell] += (k == row ? 1 : own[row * 16 + k]) * own[k * 16 + column];
        }
    }
    KernelJob("lu", "grid: [4], block: [16]").updated(matrices, factors).check();
}

TEST_CASE("register-tiled matrix multiply") {
    const auto a = random_values<float>(128 * 48, -1, 1);
    const auto b = random_values<float>(48 * 192, -1, 1, 2);
    std::vector<float> c(128 * 192);
    for (int cell = 0; cell < 128 * 192; ++cell) {
        for (int k = 0; k < 48; ++k) {
            c[cell] += a[cell / 192 * 48 + k] * b[k * 192 + cell % 192];
        }
    }
    KernelJob job("sgemm<64, 64, 16, 4>", "grid: [3, 2], block: [256]");
    job.number(192).number(48).input(a).input(b).output(c).check();
}

TEST_CASE("softmax") {
    const auto in = random_values<float>(10 * 333, -6, 6);
    std::vector<float> out;
    for (auto row = in.begin(); row != in.end(); row += 333) {
        std::ranges::copy(softmax_of({row, row + 333}), std::back_inserter(out));
    }
    KernelJob("softmax", "grid: [3], block: [32, 4]").input(in).output(out).number(10).number(333).check();
}

TEST_CASE("layer norm in half precision") {
    constexpr int width = 200;
    const auto in = coarse_values(8 * width, 3, 1);
    const auto gain = coarse_values(width, 1, 2);
    const auto bias = coarse_values(width, 1, 3);
    std::vector<float> out;
    for (auto row = in.begin(); row != in.end(); row += width) {
        const double mean = std::accumulate(row, row + width, 0.0) / width;
        const double variance = std::inner_product(row, row + width, row, 0.0) / width - mean * mean;
        for (int i = 0; i < width; ++i) {
            out.push_back(static_cast<float>((row[i] - mean) / std::sqrt(variance + 1e-5) * gain[i] + bias[i]));
        }
    }
    KernelJob job("layer_norm", "grid: [2], block: [128]");
    for (const auto* values : {&in, &gain, &bias}) {
        job.argument(listed("half", *values));
    }
    job.argument("type: half, size: 1600, expect: " + job.file(out)).number(width / 2).check();
}

TEST_CASE("gated GELU in bfloat16") {
    const auto x = coarse_values(4000, 3, 1);
    const auto gate = coarse_values(4000, 2, 2);
    std::vector<float> out(x.size());
    std::ranges::transform(x, gate, out.begin(), [](double value, double factor) {
        return factor * value /
               (1 + std::exp(-std::sqrt(8 / std::numbers::pi) * (value + 0.044715 * std::pow(value, 3))));
    });
    KernelJob job("gated_gelu<__nv_bfloat16>", "grid: [3], block: [64]");
    job.argument(listed("bfloat16", x)).argument(listed("bfloat16", gate));
    job.argument("type: bfloat16, size: 4000, expect: " + job.file(out)).number(4000).check();
}

TEST_CASE("causal attention") {
    constexpr int length = 150;
    constexpr int depth = 16;
    const auto q = random_values<float>(length * depth, -1, 1);
    const auto k = random_values<float>(length * depth, -2, 2, 2);
    const auto v = random_values<float>(length * depth, -1, 1, 3);
    std::vector<float> out(length * depth);
    for (int query = 0; query < length; ++query) {
        std::vector<double> scores;
        for (int key = 0; key <= query; ++key) {
            scores.push_back(std::inner_product(&q[query * depth], &q[query * depth] + depth, &k[key * depth], 0.0) /
                             4);
        }
        const auto weights = softmax_of(scores);
        for (int cell = 0; cell < (query + 1) * depth; ++cell) {
            out[query * depth + cell % depth] += static_cast<float>(weights[cell / depth] * v[cell]);
        }
    }
    KernelJob("attention<16, 64>", "grid: [3], block: [64]")
        .input(q)
        .input(k)
        .input(v)
        .output(out)
        .number(length)
        .check();
}

TEST_CASE("k-means") {
    constexpr int n = 1500;
    const auto points = coarse_values(3 * n, 4, 1);
    const auto centres = coarse_values(15, 3, 2);
    std::vector<int> nearest;
    std::vector<float> sums(15);
    std::vector<int> counts(5);
    for (int i = 0; i < n; ++i) {
        std::array<double, 5> distances{};
        for (int cell = 0; cell < 15; ++cell) {
            distances[cell / 3] += std::pow(points[3 * i + cell % 3] - centres[cell], 2);
        }
        nearest.push_back(static_cast<int>(std::ranges::min_element(distances) - distances.begin()));
        counts[nearest.back()] += 1;
        for (int feature = 0; feature < 3; ++feature) {
            sums[3 * nearest.back() + feature] += points[3 * i + feature];
        }
    }
    KernelJob job("kmeans", "grid: [6], block: [256]");
    job.with("symbols: [{name: centres, type: float, fill: " + job.file(centres) + "}]");
    job.input(points).number(n).output(nearest).accumulated(sums).accumulated(counts).check();
}
