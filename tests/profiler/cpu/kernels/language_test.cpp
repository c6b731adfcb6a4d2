#include "tests/profiler/cpu/kernels/kernel_job.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

using namespace gputune;

namespace {

std::vector<unsigned> bit_results(unsigned a, unsigned b, int i) {
    const std::uint64_t both = std::uint64_t{a} << 32U | b;
    const auto signed_a = static_cast<std::int64_t>(static_cast<int>(a));
    const auto signed_b = static_cast<std::int64_t>(static_cast<int>(b));
    const auto bytes_a = std::bit_cast<std::array<std::uint8_t, 4>>(a);
    const auto bytes_b = std::bit_cast<std::array<std::uint8_t, 4>>(b);
    unsigned reversed = 0;
    for (unsigned bit = 0; bit < 32; ++bit) {
        reversed = reversed << 1U | (a >> bit & 1U);
    }
    unsigned dot = 1;
    unsigned gaps = 0;
    for (unsigned byte = 0; byte < 4; ++byte) {
        dot += bytes_a[byte] * bytes_b[byte];
        gaps |= static_cast<unsigned>(std::abs(bytes_a[byte] - bytes_b[byte])) << 8 * byte;
    }
    const auto larger_half = [&](unsigned shift) {
        return unsigned{static_cast<std::uint16_t>(std::max<std::int16_t>(a >> shift, b >> shift))} << shift;
    };
    const std::int64_t small = signed_a / 65536;
    const std::vector<std::int64_t> results = {
        std::popcount(both),
        std::countl_zero(a),
        a == 0 ? 0 : std::countr_zero(a) + 1,
        reversed,
        static_cast<unsigned>(std::uint64_t{a} * b >> 32U),
        signed_a * signed_b >> 32,
        (a % 0x1000000) * (b % 0x1000000),
        static_cast<unsigned>(__uint128_t{both} * both >> 64U),
        std::bit_cast<unsigned>(std::array{bytes_a[3], bytes_a[0], bytes_b[3], bytes_b[0]}),
        static_cast<unsigned>(std::rotl(both, 32 + i % 32) >> 32U),
        std::max(a, b) - std::min(a, b) + 3,
        (signed_a + signed_b) >> 1,
        dot,
        gaps,
        larger_half(0) | larger_half(16),
        a / (b >> i % 32 | 1U),
        signed_a % (signed_b >> i % 30 | 2),
        static_cast<unsigned>(both % (b | 1U)),
        small / 7 - (small % 7 < 0),
        std::clamp<std::int64_t>(signed_a / 256 * 1024, 0, 0xffffffff)};
    return {results.begin(), results.end()};
}

std::vector<double> function_results(double x, int i) {
    using namespace std;
    int exponent = 0;
    return {sin(9 * x),
            cos(9 * x),
            tan(x),
            asin(x),
            acos(x),
            atan2(x, 1 - x),
            sinh(x),
            cosh(x),
            tanh(x),
            asinh(x),
            exp2(x),
            pow(10, x),
            expm1(x),
            log2(x),
            log10(x),
            log1p(x),
            cbrt(x),
            hypot(x, 2),
            pow(x, x),
            erf(x),
            tgamma(x + 1),
            lgamma(x + 3),
            fmod(8 * x, 1.5),
            round(8 * x),
            ldexp(x, i % 3),
            fmod(8 * x, 1),
            frexp(x, &exponent),
            cos(5 * numbers::pi * x),
            x,
            x,
            x < 0.5 ? -x : x};
}

/// One row for each result, and a column for each of `n` inputs.
template <class T, class Results>
std::vector<T> table_of(int n, Results results) {
    std::vector<T> table(n * results(0).size());
    for (int i = 0; i < n; ++i) {
        for (int row = 0; const auto result : results(i)) {
            table[row++ * n + i] = static_cast<T>(result);
        }
    }
    return table;
}

template <class T>
void check_functions(const std::string& kernel) {
    const auto in = random_values<T>(200, 0.001, 0.999);
    const auto out = table_of<T>(200, [&](int i) { return function_results(in[i], i); });
    KernelJob(kernel, "grid: [2], block: [128]").input(in).output(out).number(200).check();
}

} // namespace

TEST_CASE("option prices, from a file with host code") {
    constexpr int n = 1000;
    const auto spot = random_values<float>(n, 5, 30);
    const auto strike = random_values<float>(n, 1, 100, 2);
    const auto years = random_values<float>(n, 0.25, 10, 3);
    std::vector<float> call;
    std::vector<float> put;
    for (int i = 0; i < n; ++i) {
        const double spread = 0.3 * std::sqrt(years[i]);
        const double owed = strike[i] * std::exp(-0.02 * years[i]);
        const double d = std::log(spot[i] / owed) / spread + spread / 2;
        const auto normal = [](double z) { return (1 + std::erf(z / std::numbers::sqrt2)) / 2; };
        call.push_back(static_cast<float>(spot[i] * normal(d) - owed * normal(d - spread)));
        put.push_back(static_cast<float>(call.back() - spot[i] + owed));
    }
    KernelJob job("black_scholes", "grid: [8], block: [128]");
    job.input(spot).input(strike).input(years).output(call).output(put);
    job.argument("type: float, value: 0.02").argument("type: float, value: 0.3").number(n).check();
}

TEST_CASE("particles: structs, lambdas and a switch") {
    const auto before = random_values<float>(6 * 192, -1, 1);
    auto after = before;
    for (int i = 0; i < 192; ++i) {
        float* position = &after[6 * i];
        float* velocity = position + 3;
        const int kind = i * i / 7 % 4;
        for (int step = 0; step < 4 && kind != 0; ++step) {
            velocity[0] += kind == 1 ? static_cast<float>(1 + i % 3) : 0;
            velocity[1] -= kind < 3 ? 1 : 0;
            velocity[2] /= kind == 3 ? 2 : 1;
            std::transform(position, velocity, velocity, position,
                           [](float at, float speed) { return at + speed / 8; });
        }
    }
    KernelJob job("particles", "grid: [2], block: [96]");
    job.updated(before, after).argument(R"(fields: [
        {name: steps, type: int8, value: 4}, {name: time, type: double, value: 0.5},
        {name: kinds, type: int32, size: 192, fill: 'i * i // 7 % 4'}, {name: pull, type: float, value: [1, 2, 3]}])");
    job.check();
}

TEST_CASE("eight queens, by recursion") {
    KernelJob("queens", "grid: [1], block: [8, 8]").accumulated<std::uint64_t>({92}).check();
}

TEST_CASE("every atomic") {
    constexpr int n = 1000;
    int squares = 0;
    for (int i = 0; i < n; ++i) {
        squares ^= i * i;
    }
    KernelJob job("atomics", "grid: [10], block: [100]");
    job.updated<int>({0, 0, 0, 0, -1, 0, 0, 3, 0},
                     {n, -n * (n - 1) / 2, 8 - n, 76, -512, 2047, squares, 5, 3 + 5 * (n - 1)});
    job.accumulated<unsigned>({n % 17, 137 - n % 137, 0x80000000U + n - 1});
    job.updated<std::uint64_t>({0, ~0ULL}, {std::uint64_t{n} << 33U, (1ULL << 40U) - n + 1});
    job.accumulated<float>({n * 0.25, (n - 1) * 0.5}).accumulated<double>({249500, 250000});
    job.argument("type: half, size: 2, fill: 0, expect: 500").accumulated(std::vector(n, 1)).check();
}

TEST_CASE("a table with spin locks") {
    const auto keys = random_values<int>(512, 0, 10000);
    std::vector<int> sums(13);
    std::vector<int> counts(13);
    for (const int key : keys) {
        sums[key % 13] += key;
        counts[key % 13] += 1;
    }
    KernelJob job("locked_table", "grid: [8], block: [64]");
    job.input(keys).accumulated(std::vector(13, 0)).accumulated(sums).accumulated(counts).check();
}

TEST_CASE("integer intrinsics") {
    auto first = random_values<unsigned>(256, 0, 4294967295);
    const auto second = random_values<unsigned>(256, 0, 4294967295, 2);
    std::ranges::copy(std::array{0U, 1U, 0x80000000U, 0xffffffffU}, first.begin());
    const auto out = table_of<unsigned>(256, [&](int i) { return bit_results(first[i], second[i], i); });
    KernelJob("bit_tricks", "grid: [2], block: [128]").input(first).input(second).output(out).number(256).check();
}

TEST_CASE("mathematical functions") {
    check_functions<float>("functions<float>");
    check_functions<double>("functions<double>");
}
