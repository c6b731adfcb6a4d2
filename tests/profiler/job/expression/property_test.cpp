// Random expressions, each made together with a plain C++ function of the same meaning.

#include "tests/profiler/job/expression/support.hpp"

#include <rapidcheck.h>

#include <cmath>
#include <functional>
#include <random>

using namespace gputune;

namespace {

/// `i`, and then the variables of the loops that are open.
using Variables = std::vector<double>;

struct Formula {
    std::string text;
    std::function<double(Variables&)> meaning; ///< Throws std::domain_error where Python would raise.
};

double checked_quotient(double a, double b) {
    if (b == 0) {
        throw std::domain_error("division by zero");
    }
    return std::floor(a / b);
}

class FormulaMaker {
public:
    explicit FormulaMaker(std::uint32_t seed) : random_(seed) {}

    Formula make(int depth, std::size_t loops) {
        const std::size_t kind = depth == 0 ? pick(2) : pick(12);
        if (kind == 0) {
            const int number = static_cast<int>(pick(9)) - 2;
            return {fmt::format("({})", number), [=](Variables&) { return number; }};
        }
        if (kind == 1) {
            const std::size_t which = pick(loops + 1);
            return {variable(which), [=](Variables& values) { return values[which]; }};
        }
        if (kind >= 10) {
            return fold(depth, loops);
        }
        return combine(kind, make(depth - 1, loops), make(depth - 1, loops), make(depth - 1, loops));
    }

private:
    static std::string variable(std::size_t which) { return which == 0 ? "i" : fmt::format("k{}", which); }
    std::size_t pick(std::size_t count) { return random_() % count; }

    static Formula combine(std::size_t kind, const Formula& x, const Formula& y, const Formula& z) {
        constexpr std::array patterns = {
            "({0} - {1})",        "({0} * {1} % 11)",          "({0} // {1})",       "({0} and {1})", "({0} or {1})",
            "({0} < {1} <= {2})", "({1} if {0} % 2 else {2})", "[{0}, {1}][{2} % 2]"};
        const auto meaning = [kind, a = x.meaning, b = y.meaning, c = z.meaning](Variables& v) -> double {
            const double first = a(v);
            switch (kind - 2) {
            case 0: return first - b(v);
            case 1: return first * b(v) - 11 * std::floor(first * b(v) / 11);
            case 2: return checked_quotient(first, b(v));
            case 3: return first != 0 ? b(v) : first;
            case 4: return first != 0 ? first : b(v);
            case 5: return first < b(v) && b(v) <= c(v) ? 1 : 0;
            case 6: return std::fmod(first, 2) != 0 ? b(v) : c(v);
            default: return std::array{first, b(v)}[std::fmod(c(v), 2) != 0 ? 1 : 0];
            }
        };
        return {fmt::format(fmt::runtime(patterns.at(kind - 2)), x.text, y.text, z.text), meaning};
    }

    Formula fold(int depth, std::size_t loops) {
        const Formula length = make(depth - 1, loops);
        const Formula filter = make(depth - 1, loops + 1);
        const Formula item = make(depth - 1, loops + 1);
        const bool sums = pick(2) == 0;
        const auto meaning = [=](Variables& values) {
            double total = 0;
            const int count = (static_cast<int>(length.meaning(values)) % 4 + 4) % 4;
            for (int k = 0; k < count; ++k) {
                Variables inner = values;
                inner.push_back(k);
                if (filter.meaning(inner) != 0) {
                    total = sums ? total + item.meaning(inner) : std::max(total, item.meaning(inner));
                }
            }
            return total;
        };
        return {fmt::format("{}([{} for {} in range({} % 4) if {}] + [0])", sums ? "sum" : "max", item.text,
                            variable(loops + 1), length.text, filter.text),
                meaning};
    }

    std::mt19937 random_;
};

template <class Property>
void check_seeded(Property property) {
    const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{},
                                                  rc::detail::TestParams{.seed = 1, .maxSuccess = 1500});
    std::ostringstream report;
    rc::detail::printResultMessage(result, report);
    CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), report.str());
}

} // namespace

TEST_CASE("one at a time or in a batch, an expression gives what plain code gives, and fails where it fails") {
    check_seeded([] {
        const Formula formula =
            FormulaMaker(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<std::uint32_t>()))).make(4, 0);
        RC_LOG(formula.text);
        constexpr int count = 40;
        std::vector<double> expected;
        try {
            while (expected.size() < count) {
                Variables variables = {static_cast<double>(expected.size())};
                expected.push_back(formula.meaning(variables));
            }
        } catch (const std::domain_error&) {
            const std::string message = refusal_of([&] { filled<double>(formula.text, {}, Scalar::float64, count); });
            RC_ASSERT(message.find(fmt::format("at i={}, ", expected.size())) != std::string::npos);
        }
        RC_ASSERT(filled<double>(formula.text, {}, Scalar::float64, expected.size()) == expected);
        for (int i = 0; i < static_cast<int>(expected.size()); i += 13) {
            RC_ASSERT(parsed(formula.text).number(Scope({{"i", i}})) == expected[i]);
        }
    });
}
