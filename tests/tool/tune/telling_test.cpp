// Jobs whose check could not tell right from wrong, or whose kernel would not get what the job says.

#include "tests/tool/tune/tuning_support.hpp"

#include <fmt/core.h>

using namespace gputune;

namespace {

Project scaling(const std::string& factor, const std::string& output_keys, const std::string& more = "",
                const std::string& factor_type = "float") {
    return {
        fmt::format("__global__ void k({} a, const float* x, float* y) {{ y[threadIdx.x] {}= a * x[threadIdx.x]; }}",
                    factor_type, output_keys.find("fill") == std::string::npos ? "" : "+"),
        fmt::format("kernel: k\nparameters: {{V: [1]}}\nblock: [64]\ngrid: [1]\n{}arguments:\n  - {{name: a, {}}}\n"
                    "  - {{name: x, type: float, size: 64, fill: random}}\n"
                    "  - {{name: y, type: float, size: 64{}}}\n",
                    more, factor, output_keys)};
}

} // namespace

TEST_CASE("a job that zeros would pass is refused, unless `expect` asks for them") {
    const std::string zero = "type: float, value: 0";
    CHECK_CONTAINS(scaling(zero, "").refusal(1), "a kernel that wrote only zeros to y would pass");
    CHECK_CONTAINS(scaling(zero, ", expect: 'a * x[i]'").refusal(2), "write `expect: 0` if zeros are right");
    CHECK(outcomes(scaling(zero, ", expect: 0").tune(), "V")[1] == "ok");
    CHECK_CONTAINS(scaling("type: float, value: 1", ", tolerance: {absolute: 2}").refusal(2), "Lower its `tolerance`");
}

TEST_CASE("a job that doing nothing would pass is refused, unless `expect` asks for that") {
    const std::string faint = "type: float, value: 1e-12";
    CHECK_CONTAINS(scaling(faint, ", fill: 1, expect: 'y[i] + a * x[i]'").refusal(2),
                   "a kernel that did nothing to y would pass");
    CHECK(outcomes(scaling(faint, ", fill: 1, expect: 'y[i]'").tune(), "V")[1] == "ok");
    CHECK_CONTAINS(scaling("type: float, value: 1e-4", ", fill: 1, tolerance: 1e-3").refusal(2),
                   "Lower its `tolerance`");
}

TEST_CASE("a scalar that would arrive as another number is refused") {
    CHECK_CONTAINS(scaling("type: uint32, value: 3000000000", "", "", "int").refusal(2), "would get -1294967296");
    CHECK_CONTAINS(scaling("type: int32, value: -1", "", "", "unsigned").refusal(2), "would get 4294967295");
    CHECK_CONTAINS(scaling("type: int32, value: 3000000000", "", "", "int").refusal(2), "3000000000");
    CHECK_CONTAINS(scaling("type: int32, value: 5", "").refusal(2), "'a'");
    CHECK(outcomes(scaling("type: uint32, value: 5", "", "", "int").tune(), "V")[1] == "ok");
}

TEST_CASE("a job that launches nothing is refused, and a configuration that does fails alone") {
    const std::string one = "type: float, value: 1";
    CHECK_CONTAINS(scaling(one, "", "repeat: 0\n").refusal(2), "nothing would be launched");
    auto ended = outcomes(scaling(one, "", "repeat: V\n").tune({"--set", "V=[1, 0]"}), "V");
    CHECK(ended[1] == "ok");
    CHECK(ended[0].starts_with("limits"));
}
