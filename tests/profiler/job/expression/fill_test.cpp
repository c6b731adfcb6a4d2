#include "tests/profiler/job/expression/support.hpp"

#include <cmath>

using namespace gputune;

namespace {

std::vector<float> wavy(std::size_t count) {
    std::vector<float> elements(count);
    for (std::size_t at = 0; at < count; ++at) {
        elements[at] = std::sin(static_cast<float>(at));
    }
    return elements;
}

std::uint16_t narrowed(double value, Scalar type) {
    std::uint16_t bits = 0;
    store_scalar(&bits, type, 0, value);
    return bits;
}

} // namespace

TEST_CASE("a matrix product matches the plain loops") {
    constexpr int n = 37;
    const std::vector<float> a = wavy(n * n);
    const Scope scope = Scope({{"N", n}}).set_array("a", view_of(a, Scalar::float32));
    std::vector<double> expected(a.size());
    for (int at = 0; at < n * n; ++at) {
        for (int k = 0; k < n; ++k) {
            expected[at] += double{a[at / n * n + k]} * a[k * n + at % n];
        }
    }
    CHECK(filled<double>("sum(a[i // N * N + k] * a[k * N + i % N] for k in range(N))", scope, Scalar::float64,
                         a.size()) == expected);
}

TEST_CASE("a condition guards an index and a division") {
    const std::vector<std::int32_t> x = {5, 0, 20};
    const Scope scope = Scope().set_array("x", view_of(x, Scalar::int32));
    const auto result = [&](const std::string& text) { return filled<int>(text, scope, Scalar::int32, 4); };
    CHECK(result("x[i] if i < len(x) else x[-1] + 1") == std::vector{5, 0, 20, 21});
    CHECK(result("i < 3 and x[i] and 100 // x[i]") == std::vector{20, 0, 5, 0});
    CHECK(result("sum(x[i + d] for d in (-1, 0, 1) if 0 <= i + d < 3)") == std::vector{5, 25, 20, 20});
    CHECK(result("[7, 8][i % 2] if ('a' if i else 1) == 'a' else 0") == std::vector{0, 8, 7, 8});
}

TEST_CASE("each element may have a list of its own length") {
    const std::vector<std::int64_t> sums = filled<std::int64_t>("sum(range(i + 1))", {}, Scalar::int64, 700);
    const std::vector<std::int64_t> least =
        filled<std::int64_t>("min(k for k in range(2, 800) if (i + 2) % k == 0)", {}, Scalar::int64, 700);
    for (std::int64_t at = 0; at < 700; ++at) {
        CHECK(sums[at] == at * (at + 1) / 2);
    }
    CHECK(least[91 - 2] == 7);
    CHECK(least[701 - 2] == 701);
}

TEST_CASE("a sum over a whole buffer is worked out once") {
    const std::vector<std::uint8_t> x(1 << 20, 3);
    const Scope scope = Scope().set_array("x", view_of(x, Scalar::uint8));
    CHECK(filled<std::int64_t>("sum(x)", scope, Scalar::int64, 1)[0] == 3 << 20);
    CHECK(filled<double>("x[i] / sum(v / 2 for v in x)", scope, Scalar::float64, x.size()).back() == 0x1p-19);
}

TEST_CASE("a fault names the first element that has it") {
    const std::vector<float> x = wavy(300'000);
    const Scope scope = Scope().set_array("x", view_of(x, Scalar::float32));
    const auto refusal = [&](const std::string& text, Scalar type) {
        return refusal_of([&] { filled<std::int32_t>(text, scope, type, x.size()); });
    };
    CHECK_CONTAINS(refusal("x[2 * i]", Scalar::float32), "at i=150000, x[300000] is outside its 300000 elements");
    CHECK_CONTAINS(refusal("i / 2", Scalar::int32), "at i=1, the result is 0.5, which is not a value of int32");
    CHECK_CONTAINS(refusal("i", Scalar::uint8), "at i=256, the result is 256");
    CHECK_CONTAINS(refusal("'a'", Scalar::float32), "the result is a, which is not a value of float");
    CHECK_CONTAINS(refusal("y[i]", Scalar::float32), "unknown name 'y'");
    CHECK_CONTAINS(refusal("sum(x[k] * i for k in range(len(x)))", Scalar::float32), "steps, and the limit is");
}

TEST_CASE("every half and bfloat16 is kept, and what lies between two goes to the nearer, or the even") {
    for (const Scalar type : {Scalar::half, Scalar::bfloat16}) {
        const std::uint16_t infinity = type == Scalar::half ? 0x7c00 : 0x7f80;
        const auto value_of = [&](std::uint16_t bits) { return load_scalar<double>(&bits, type, 0); };
        int wrong = 0;
        for (std::uint16_t bits = 0; bits < infinity; ++bits) {
            const double low = value_of(bits);
            const double gap = bits + 1 < infinity ? value_of(bits + 1) - low : low - value_of(bits - 1);
            const double middle = low + gap / 2;
            const bool right = narrowed(low, type) == bits && narrowed(-low, type) == (bits | 0x8000) &&
                               narrowed(std::nextafter(middle, 0), type) == bits &&
                               narrowed(middle, type) == bits + bits % 2 &&
                               narrowed(std::nextafter(middle, INFINITY), type) == bits + 1;
            wrong += right ? 0 : 1;
        }
        CHECK(wrong == 0);
        CHECK(narrowed(1e300, type) == infinity);
        CHECK(narrowed(1e-300, type) == 0);
        CHECK(std::isnan(value_of(narrowed(NAN, type))));
    }
}

TEST_CASE("integers keep all 64 bits") {
    const std::vector<std::int64_t> x = {(std::int64_t{1} << 62) + 1};
    CHECK(filled<std::int64_t>("x[i] + 2", Scope().set_array("x", view_of(x, Scalar::int64)), Scalar::int64, 1)[0] ==
          x[0] + 2);
    std::uint32_t element = 0;
    CHECK_FALSE(store_scalar(&element, Scalar::uint32, 0, std::int64_t{-1}));
    CHECK(store_scalar(&element, Scalar::uint32, 0, 4e9));
    CHECK(element == 4'000'000'000);
}
