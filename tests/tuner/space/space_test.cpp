#include "tests/profiler/job/expression/support.hpp"
#include "tuner/space/space.hpp"

#include <algorithm>
#include <set>

using namespace gputune;

namespace {

using Lists = std::vector<std::pair<std::string, std::string>>;

Space space_of(const Lists& lists, const std::vector<std::string>& constraints, SpaceLimits limits = {}) {
    std::vector<Parameter> parameters;
    for (const auto& [name, values] : lists) {
        parameters.push_back({name, parsed(values).values({})});
    }
    std::vector<Expression> expressions(constraints.size());
    std::ranges::transform(constraints, expressions.begin(), parsed);
    return {parameters, expressions, Scope({{"N", 1024}}), limits};
}

Lists twelve_digits() {
    Lists lists;
    for (const char name : std::string("abcdefghjklm")) {
        lists.emplace_back(std::string(1, name), "range(10)");
    }
    return lists;
}

std::string why_empty(const Space& space) {
    try {
        space.require_not_empty();
    } catch (const NegativeAnswer& answer) {
        return answer.what();
    }
    return "it is not empty";
}

/// Every combination in order, by counting.
std::vector<Row> all_rows(const Space& space) {
    std::vector<Row> rows(static_cast<std::size_t>(space.product()), Row(space.parameters().size()));
    for (std::size_t number = 0; number < rows.size(); ++number) {
        for (std::size_t at = rows[number].size(), rest = number; at-- > 0;) {
            rows[number][at] = static_cast<ValueIndex>(rest % space.parameters()[at].values.size());
            rest /= space.parameters()[at].values.size();
        }
    }
    return rows;
}

std::mt19937_64 seeded(std::uint64_t seed) {
    return std::mt19937_64(seed);
}

} // namespace

TEST_CASE("a constraint sees the job's constants, and an unknown name is reported with it") {
    const Lists lists = {{"vec", "1, 2, 3"}, {"threads", "32, 96"}};
    CHECK(space_of(lists, {"N % (vec*threads) == 0"}).count() == 2);
    CHECK(refusal_of([&] { space_of(lists, {"vec > 9", "N % thread == 0"}); }) ==
          "job.yaml:7: in `N % thread == 0`: unknown name 'thread'; did you mean 'threads'?");
    CHECK_CONTAINS(refusal_of([] { space_of({{"T", "'half', 'float'"}}, {"T == half"}); }), "put it in quotes");
}

TEST_CASE("brackets round a chained comparison change nothing") {
    const Lists lists = {{"a", "4, 8, 16"}, {"b", "4, 8, 16"}};
    CHECK(space_of(lists, {"32 <= a*b <= 64"}).count() == 5);
    CHECK(space_of(lists, {"(32 <= a*b <= 64)"}).count() == 5);
}

TEST_CASE("an empty space counts what each constraint rejects") {
    const Space space = space_of({{"block", "32, 64"}, {"tile", "1, 2, 4"}}, {"block > 64", "tile < 4", "N > 0"});
    CHECK(space.empty());
    CHECK(why_empty(space) == "none of the 6 combinations passes every constraint\n"
                              "  job.yaml:7: `block > 64` rejects 6\n"
                              "  job.yaml:7: `tile < 4` rejects 2\n"
                              "  job.yaml:7: `N > 0` rejects 0");
    CHECK_CONTAINS(why_empty(space_of({{"one", "1"}}, {"one > N"})), "rejects 1");
}

TEST_CASE("a constraint that cannot be evaluated is an error, unless another rules the configuration out") {
    const Lists lists = {{"a", "1, 2"}, {"b", "0, 2, 3"}};
    CHECK_CONTAINS(refusal_of([&] { space_of(lists, {"a % b == 0"}); }), "with a=1 b=0, 1 % 0 divides by zero");
    const Space guarded = space_of(lists, {"a % b == 0", "b != 0"});
    CHECK(guarded.count() == 1);
    CHECK(guarded.holds({{"a", 2}, {"b", 2}}));
    CHECK(!guarded.holds({{"a", 2}, {"b", 0}}));
    CHECK(!guarded.holds({{"a", 4}, {"b", 2}}));
}

TEST_CASE("values may be tokens and floats, but not repeated or missing") {
    CHECK(space_of({{"u", "'auto', 2, 4.5"}, {"v", "1, 2"}}, {"u == 'auto' or u * v > 4"}).count() == 4);
    CHECK_CONTAINS(refusal_of([] { space_of({{"u", "1, 2, 1.0"}}, {}); }), "twice");
    CHECK_CONTAINS(refusal_of([] { space_of({{"u", "[]"}}, {}); }), "parameter u has 0 values");
    CHECK_CONTAINS(refusal_of([] { space_of({{"u", "1, nan"}}, {}); }), "NaN");
}

TEST_CASE("a job with no parameters has one configuration") {
    const Space space = space_of({}, {});
    CHECK(space.size() == 1);
    CHECK(space.config(space.first()).empty());
    CHECK(space.valid(Row{}));
}

TEST_CASE("configurations and rows convert both ways") {
    const Space space = space_of({{"a", "8, 4"}, {"T", "'half', 'float'"}}, {"a == 4"});
    CHECK(to_string(space.config(space.first())) == "a=4 T=half");
    CHECK(space.row_of({{"T", "float"}, {"other", 1}, {"a", 8.0}}) == Row{0, 1});
    CHECK_FALSE(space.row_of({{"a", 5}, {"T", "half"}}));
    CHECK_FALSE(space.row_of({{"a", 4}}));
}

TEST_CASE("the order of a recording's configurations has no effect") {
    const Space space(std::vector<Config>{{{"a", 16}, {"b", 1}}, {{"b", 2}, {"a", 2}}, {{"a", 2}, {"b", 2}}});
    CHECK(space.size() == 2);
    CHECK(to_string(space.config(space.row(0))) == "a=2 b=2");
    CHECK_FALSE(space.valid(Row{0, 0}));
    CHECK_THROWS_AS(Space(std::vector<Config>{{{"a", 1}}, {{"b", 1}}}), InputError);
}

TEST_CASE("listed or not, a random space holds just the rows that testing each would keep") {
    constexpr std::array patterns = {"{} * {} <= {} + 6", "{} % {} == 0 or {} > 2", "{} != {}", "{} + {} > 2 * {}",
                                     "{} < 4"};
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        CAPTURE(seed);
        std::mt19937_64 random = seeded(seed);
        Lists lists;
        for (const char* name : {"a", "b", "c", "d", "e"}) {
            lists.emplace_back(name, fmt::format("range({}, 0, -1)", 1 + random() % 5));
        }
        std::vector<std::string> constraints(random() % 4);
        for (std::string& text : constraints) {
            const std::array names = {lists[random() % 5].first, lists[random() % 5].first, lists[random() % 5].first};
            text = fmt::format(fmt::runtime(patterns.at(random() % patterns.size())), names[0], names[1], names[2]);
        }
        const Space listed = space_of(lists, constraints);
        const Space sampled = space_of(lists, constraints, {.rows = 6});
        std::vector<Row> kept;
        for (const Row& row : all_rows(listed)) {
            const Scope scope = Scope().add(listed.config(row));
            const bool valid =
                std::ranges::all_of(constraints, [&](const std::string& text) { return parsed(text).truth(scope); });
            REQUIRE(sampled.valid(row) == valid);
            REQUIRE(listed.valid(row) == valid);
            if (valid) {
                REQUIRE(std::ranges::equal(listed.row(kept.size()), row));
                kept.push_back(row);
            }
        }
        REQUIRE(listed.size() == kept.size());
        CHECK(sampled.count() == doctest::Approx(listed.count()).epsilon(sampled.count_is_exact() ? 1e-9 : 0.1));
        for (const Space& space : {listed, sampled}) {
            CHECK((kept.empty() || space.first() == kept[0]));
            std::vector<Row> drawn = space.sample(10, random);
            std::ranges::sort(drawn);
            CHECK(drawn.size() == std::min<std::size_t>(10, kept.size()));
            CHECK(std::ranges::includes(kept, drawn));
        }
    }
}

TEST_CASE("a product of 10^12 with small groups of tied parameters is counted exactly") {
    const Space space = space_of(twelve_digits(), {"a < m", "b + c == 9"});
    CHECK_FALSE(space.listed());
    CHECK(space.count_is_exact());
    CHECK(space.count() == 45 * 10 * 1e8);
}

TEST_CASE("a product of 10^12 under one constraint is sampled evenly, and the same for the same seed") {
    const Space space =
        space_of(twelve_digits(), {"a + b + c + d + e + f + g + h + j + k + l + m <= 54"}, {.tests = 100'000});
    CHECK_FALSE(space.count_is_exact());
    CHECK(space.count() == doctest::Approx(0.52e12).epsilon(0.03));
    std::mt19937_64 random = seeded(5);
    const std::vector<Row> rows = space.sample(4000, random);
    REQUIRE(std::set(rows.begin(), rows.end()).size() == 4000);
    double first_minus_last = 0; // By symmetry, the mean of this is zero.
    for (const Row& row : rows) {
        CHECK(space.valid(row));
        first_minus_last += row.front() - row.back();
    }
    CHECK(std::abs(first_minus_last / 4000) < 0.2);
    random = seeded(5);
    CHECK(space.sample(4000, random) == rows);
}

TEST_CASE("valid rows are found where blind guessing would never hit one") {
    const Space space =
        space_of({{"a", "range(10000)"}, {"b", "range(10000)"}, {"c", "range(10000)"}, {"d", "range(10000)"}},
                 {"b == a", "c == 9999 - b", "d == c // 2"}, {.tests = 100'000});
    CHECK(space.count() == 10'000);
    std::mt19937_64 random = seeded(1);
    CHECK(space.sample(20, random).size() == 20);
}
