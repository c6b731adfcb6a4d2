#include "profiler/base/text.hpp"
#include "tests/profiler/job/expression/support.hpp"

using namespace gputune;

namespace {

Scope usual_scope() {
    return Scope({{"N", 1000}, {"BLOCK", 256}, {"T", "float"}, {"device.sms", 132}}).set_list("shape", {4, 5, 6});
}

std::string shown(const std::string& text) {
    std::vector<std::string> items;
    for (const Value& value : parsed(text).values(usual_scope())) {
        items.push_back(to_string(value));
    }
    return join(items, " ");
}

std::string repeated(const std::string& part, int times) {
    std::string text;
    for (int count = 0; count < times; ++count) {
        text += part;
    }
    return text;
}

using Cases = std::vector<std::pair<std::string, std::string>>;

void check_results(const Cases& cases) {
    for (const auto& each : cases) {
        CAPTURE(each.first);
        CHECK(shown(each.first) == each.second);
    }
}

void check_refusals(const Cases& cases) {
    for (const auto& each : cases) {
        const std::string message = refusal_of([&] { shown(each.first); });
        CHECK_CONTAINS(message, "job.yaml:7: in `");
        CHECK_CONTAINS(message, each.second);
    }
}

} // namespace

TEST_CASE("arithmetic is Python's and not C's") {
    check_results(
        {{"7 / 2", "3.5"},
         {"8 / 2", "4.0"},
         {"-7 // 2, 7 // -2, -7 % 3, 7 % -3, -8 // 4, -7 % 4", "-4 -4 2 -2 -2 1"},
         {"-7.5 % 2, 1 // 0.1, 32 % (64 / 8)", "0.5 9.0 0.0"},
         {"-2**2, 2**-1, 2**3**2, (-2)**63", "-4 0.5 512 -9223372036854775808"},
         {"N * 3 // BLOCK * 2", "22"},
         {"1 | 6 ^ 3 & 5, 1 << 2 + 1, -9 >> 1, ~5", "7 8 -5 -6"},
         {"ceil(N / BLOCK), floor(-0.5), int(-2.7), round(2.5), round(3.5)", "4 -1 -2 2 4"},
         {"min(3, 2.5), max(3, 2.5), abs(-4), gcd(12, -18), math.sqrt(16), log2(8)", "2.5 3 4 6 4.0 3.0"},
         {"1e6, 1_000_000, 0x100, 0b11, 0o17, .5, 2., 1e-3, 0x1e+1", "1000000.0 1000000 256 3 15 0.5 2.0 0.001 31"},
         {"float('inf'), -inf, round(pi), nan == nan, exp(1000)", "inf -inf 3 0 inf"},
         {"2 * device.sms", "264"}});
}

TEST_CASE("logic gives an operand, stops early, and chains") {
    check_results({{"0 or 5, 3 and 4, 0 and 1 / 0, 1 or 1 / 0, not 3, not 0.0", "5 4 0 1 0 1"},
                   {"1 or 0 and 0, not 1 == 2, True + true, False", "1 1 2 0"},
                   {"1 < 2 < 3, 3 > 2 > 2, 2 < 1 < 1 / 0, (3 > 2) > 1, 1 == 1.0", "1 0 0 0 1"},
                   {"1 if N > 5 else 1 / 0, 1 if 0 else 2 if 0 else 3", "1 3"},
                   {"T == 'float', T != \"half\", T == 1, T + str(4), '' or 'x'", "1 1 0 float4 x"},
                   {"T in ('half', 'float'), 3 not in range(3), 5 in shape, 2 in {1, 2}, 1 in []", "1 1 1 1 0"},
                   {"(1, 2) in [(2, 1), (1, 2)], (1, 2) != (1, 2), [1] == [1, 2]", "1 0 0"}});
}

TEST_CASE("lists, ranges and comprehensions") {
    check_results({{"[1, 2, 4] + list(range(32, 96 + 1, 32))", "1 2 4 32 64 96"},
                   {"[2**i for i in range(4)]", "1 2 4 8"},
                   {"range(5, -1, -2)", "5 3 1"},
                   {"[a * b for a in (1, 10) for b in range(a, a + 3) if b % 2]", "1 3 110"},
                   {"[N for N in range(N // 500)] + [N]", "0 1 1000"},
                   {"[x + 1 for x in [x * 2 for x in range(3)]]", "1 3 5"},
                   {"[1, 2.5, 'half',]", "1 2.5 half"},
                   {"[0, 1] * 2 + 1 * [7]", "0 1 0 1 7"},
                   {"[1, 2] if N > 5 else 3", "1 2"},
                   {"[1, 2] if N < 5 else 3", "3"},
                   {"shape[0], shape[-1], ['a', 2][0], len(shape), len([k for k in range(9) if k % 2])", "4 6 a 3 4"},
                   {"sum(shape), sum([]), prod(shape), min(shape), max(k % 7 for k in range(N))", "15 0 120 4 6"},
                   {"any(k > 5 for k in shape), all(k > 5 for k in shape), all([])", "1 0 1"},
                   {"sum(k / 2 for k in range(N) if k % 2), sum(1 for k in range(N))", "125000.0 1000"}});
}

TEST_CASE("a fault names its cause, and the cure where there is one") {
    check_refusals({{"BLOK * 2", "unknown name 'BLOK'; did you mean 'BLOCK'?"},
                    {"1 or missing", "unknown name 'missing'"},
                    {"ciel(N)", "did you mean 'ceil'?"},
                    {"N > 1 && N < 3", "write 'and'"},
                    {"N = 1", "write '=='"},
                    {"N ? 1 : 2", "A if CONDITION else B"},
                    {"2.0f", "with no suffix"},
                    {"010", "leading zero"},
                    {"2 × 3", "column 3 is not plain ASCII"},
                    {"min(N", "it ends where ')' should come"},
                    {"N 2", "expected an operator at column 3"},
                    {"1 if N", "'else'"},
                    {"'abc", "never closed"},
                    {"  ", "it is empty"},
                    {"abs(1, 2)", "abs() takes 1 argument, not 2"},
                    {"N % (BLOCK - 256)", "with N=1000 BLOCK=256, 1000 % 0 divides by zero"},
                    {"2**64", "too large"},
                    {"2**62 * 2", "does not fit in int64"},
                    {"99999999999999999999", "does not fit in int64"},
                    {"1 << 63", "too far"},
                    {"(-8)**0.5", "not a real number"},
                    {"sqrt(-1)", "no square root"},
                    {"N / 2 & 1", "need integers"},
                    {"T * 2", "text can only be compared"},
                    {"shape[3]", "index 3 is outside a list of 3"},
                    {"shape - 1", "'shape' holds many values"},
                    {"[[1, 2], [3]]", "a list where one value is needed"},
                    {"sum(N)", "one value where a list is needed"},
                    {"max([])", "empty list"},
                    {"range(1, 5, 0)", "step of a range is zero"}});
}

TEST_CASE("what would take long, or much memory, is refused before it starts") {
    check_refusals({{"range(100000)", "more than 65535 items"},
                    {"list(range(10**18))", "steps, and the limit is"},
                    {"[0] * 10**12", "steps, and the limit is"},
                    {"sum(1 for a in range(10**5) for b in range(10**5))", "steps, and the limit is"},
                    {"sum(1" + repeated(" for a in [1] + [2] + [3]", 25) + ")", "steps, and the limit is"},
                    {"sum(1" + repeated(" for a in [1]", 40) + ")", "32 loops"},
                    {repeated("(", 5000) + "1" + repeated(")", 5000), "nested more than 100 deep"},
                    {repeated("-", 5000) + "1", "nested more than 100 deep"},
                    {repeated("1+", 5000) + "1", "operations deep"},
                    {repeated("1 < (", 40) + "2" + repeated(") < 3", 40), "terms"},
                    {repeated("1,", 40000), "longer than 65536 bytes"}});
    CHECK(parsed("range(65535)").values({}).size() == 65535);
    CHECK(parsed(repeated("1,", 10000)).values({}).size() == 10000);
}

TEST_CASE("an integer may be written as a whole float, and no other") {
    CHECK(parsed("1e6").integer({}) == 1'000'000);
    CHECK(parsed("8 / 2").integer({}) == 4);
    CHECK_CONTAINS(refusal_of([] { return parsed("N / BLOCK").integer(usual_scope()); }),
                   "3.90625, not a whole number; write `//` to round down, or ceil() to round up");
    CHECK_CONTAINS(refusal_of([] { return parsed("T").number(usual_scope()); }), "text, not a number");
}

TEST_CASE("an expression lists the names that it takes from outside") {
    const Expression expression = parsed("sum(a[i * N + k] for k in range(N)) + device.sms * math.pi");
    CHECK(expression.names() == std::vector<std::string>{"a", "i", "N", "device.sms"});
    CHECK_FALSE(expression.uses("k"));
    CHECK_NOTHROW(parsed("N * pi").check_names({"N"}));
    CHECK(parsed("pi").value(Scope({{"pi", 3}})) == Value{3});
    CHECK(Expression::constant("unsigned int").value({}) == Value{"unsigned int"});
    CHECK(Expression().integer({}) == 0);
}
