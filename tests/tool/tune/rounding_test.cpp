// What the default comparison allows, and what it does not.

#include "tests/tool/tune/tuning_support.hpp"

#include <fmt/core.h>

using namespace gputune;

namespace {

/// A thread for each element. `body` sets y[i] from x[i], by WAY.
Project elementwise(const std::string& type, const std::string& body, const std::string& ways,
                    const std::string& output_keys = "", const std::string& fill = "random") {
    return {fmt::format("#include <cuda_fp16.h>\n#include <cuda_bf16.h>\ntypedef __nv_bfloat16 bfloat16;\n"
                        "typedef {} T;\n__global__ void k(T* x, T* y) {{\n"
                        "const int i = blockIdx.x * 128 + threadIdx.x;\n{}\n}}",
                        type, body),
            fmt::format("kernel: k\nparameters: {{WAY: {1}}}\ndefault: {{WAY: 0}}\nblock: [128]\ngrid: [32]\n"
                        "arguments:\n  - {{name: x, type: {0}, size: 4096, fill: {3}}}\n"
                        "  - {{name: y, type: {0}, size: 4096{2}}}\n",
                        type, ways, output_keys, fill)};
}

} // namespace

TEST_CASE("a small update that is skipped, wholly or in part, is caught") {
    for (const auto& [type, rate] : {std::pair{"float", "1e-5"}, {"half", "2e-3"}, {"bfloat16", "1e-2"}}) {
        for (const std::string& truth : {std::string(), fmt::format(", expect: 'y[i] - {} * x[i]'", rate)}) {
            CAPTURE(std::string(type) + truth);
            const std::string body = fmt::format("if (WAY == 2 || (WAY == 3 && i % 4 != 0)) return;\n"
                                                 "const float w = y[i], g = x[i], rate = {};\n"
                                                 "y[i] = T(WAY == 1 ? float(w - double(rate) * g) : w - rate * g);",
                                                 rate);
            auto ended = outcomes(elementwise(type, body, "[0, 1, 2, 3]", ", fill: random" + truth).tune(), "WAY");
            CHECK(ended[1] == "ok");
            CHECK(ended[2].starts_with("wrong"));
            CHECK(ended[3].starts_with("wrong"));
        }
    }
}

TEST_CASE("errors in only the small elements of an output that spans many decades are caught") {
    const std::string body = "const float exact = expf(x[i]);\n"
                             "y[i] = WAY == 1 ? exp2f(x[i] * 1.44269504f) : WAY == 0 || exact > 1e-6f ? exact\n"
                             "     : WAY == 2 ? 0.0f : 2 * exact;";
    auto ended = outcomes(elementwise("float", body, "[0, 1, 2, 3]", "", "{random: [-25, 5]}").tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK(ended[2].starts_with("wrong"));
    CHECK(ended[3].starts_with("wrong"));
}

TEST_CASE("a bias of one last place is caught in 16-bit outputs, and one that goes both ways is not") {
    for (const std::string type : {"half", "bfloat16"}) {
        CAPTURE(type);
        const std::string body = "y[i] = T(float(x[i]) * 1.7f);\n"
                                 "reinterpret_cast<short*>(y)[i] += WAY == 1 ? i % 3 - 1 : WAY == 2 ? i % 8 != 0 "
                                 ": WAY == 3 ? -2 : 0;";
        auto ended = outcomes(elementwise(type, body, "[0, 1, 2, 3]", "", "{random: [0.1, 4]}").tune(), "WAY");
        CHECK(ended[1] == "ok");
        CHECK_CONTAINS(ended[2], "wrong: y is biased: on average it is further from zero");
        CHECK_CONTAINS(ended[3], "wrong: y is biased: on average it is nearer to zero");
    }
}

TEST_CASE("a factor may be rounded to 16 bits, though that biases the result more than truncating it does") {
    const std::string body = "const float exact = 1.10002f * float(x[i]);\n"
                             "y[i] = T(WAY == 1 ? float(T(1.10002f)) * float(x[i]) : exact);\n"
                             "reinterpret_cast<short*>(y)[i] -= WAY == 2 && fabsf(float(y[i])) > fabsf(exact);";
    for (const std::string truth : {"", ", expect: '1.10002 * x[i]'"}) {
        auto ended = outcomes(elementwise("half", body, "[0, 1, 2]", truth).tune(), "WAY");
        CHECK(ended[1] == "ok");
        CHECK_CONTAINS(ended[2], "y is biased");
    }
}

TEST_CASE("a default in 16-bit arithmetic passes with its constants rounded, and so does a more precise form") {
    const std::string body =
        "y[i] = WAY ? T(1.1f * float(x[i]) + 0.3f) : T(float(T(float(x[i]) * float(T(1.1f)))) + float(T(0.3f)));";
    for (const std::string truth : {"", ", expect: '1.1 * x[i] + 0.3'"}) {
        auto ended = outcomes(elementwise("half", body, "[0, 1]", truth).tune(), "WAY");
        CHECK_MESSAGE((ended[0] == "ok" && ended[1] == "ok"), ended[0], ended[1]);
    }
}

TEST_CASE("a buffer that the truth leaves alone keeps every bit, whatever the tolerance") {
    const std::string body = "y[i] = x[i] + 1;\nif (WAY == 1 && i == 9) x[i] = nextafterf(x[i], 2.0f);\n"
                             "if (WAY == 2 && i == 0) x[i] = -x[i];";
    const Project project = elementwise("float", body, "[0, 1, 2]", "", "i / 4096, tolerance: 0.1");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK_CONTAINS(ended[1], "wrong: x[9] is");
    CHECK_CONTAINS(ended[2], "wrong: x[0] is -0, but the default configuration leaves it at 0");
}

TEST_CASE("a tolerance that the job gives replaces the default rule") {
    const std::string body = "y[i] = x[i] * (WAY == 1 ? 1.005f : WAY == 2 ? 1.02f : 1.0f);";
    CHECK(outcomes(elementwise("float", body, "[0, 1]").tune(), "WAY")[1].starts_with("wrong"));
    auto ended = outcomes(elementwise("float", body, "[0, 1, 2]", ", tolerance: {relative: 0.01}").tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK(ended[2].starts_with("wrong"));
}

TEST_CASE("sums whose terms cancel may be reordered, and still may not lose a term") {
    const Project project(R"(
        __global__ void k(const float* x, float* y) {
            const float* row = x + threadIdx.x * 512;
            float sum = 0;
            for (int j = WAY == 2 ? 1 : 0; j < 512; ++j) {
                const int at = WAY == 1 ? j / 2 + j % 2 * 256 : j;
                sum += at < 256 ? 30 + row[at] : row[at] - 30;
            }
            y[threadIdx.x] = sum;
        })",
                          "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [256]\ngrid: [1]\narguments:\n"
                          "  - {name: x, type: float, size: 256 * 512, fill: random}\n"
                          "  - {name: y, type: float, size: 256}\n");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK(ended[2].starts_with("wrong"));
}

TEST_CASE("an update that sums many terms may not skip some of them") {
    const Project project(R"(
        __global__ void k(const float* g, float* w) {
            float sum = 0;
            for (int j = 0; j < 4096; j += WAY == 2 ? 4 : 1) sum += g[(WAY == 1 ? 4095 - j : j) * 256 + threadIdx.x];
            w[threadIdx.x] -= 1e-4f * sum / 4096;
        })",
                          "kernel: k\nparameters: {WAY: [0, 1, 2]}\nblock: [256]\ngrid: [1]\narguments:\n"
                          "  - {name: g, type: float, size: 4096 * 256, fill: random}\n"
                          "  - {name: w, type: float, size: 256, fill: random}\n");
    auto ended = outcomes(project.tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK(ended[2].starts_with("wrong"));
}

TEST_CASE("a long bfloat16 sum may lose no term, and may round its products only if the default does") {
    const std::string source = R"(
        #include <cuda_bf16.h>
        __global__ void k(const __nv_bfloat16* a, const __nv_bfloat16* x, __nv_bfloat16* y) {
            float sum = 0;
            for (int j = WAY == 2 ? 1 : 0; j < 8192; ++j) {
                const int at = WAY == 1 ? 8191 - j : j;
                const float product = float(a[threadIdx.x * 8192 + at]) * float(x[at]);
                sum += WAY == 3 ? float(__nv_bfloat16(product)) : product;
            }
            y[threadIdx.x] = __nv_bfloat16(sum);
        })";
    const std::string job = "kernel: k\nparameters: {WAY: [0, 1, 2, 3]}\nblock: [512]\ngrid: [1]\narguments:\n"
                            "  - {name: a, type: bfloat16, size: 512 * 8192, fill: random}\n"
                            "  - {name: x, type: bfloat16, size: 8192, fill: {random: [0.5, 1]}}\n"
                            "  - {name: y, type: bfloat16, size: 512}\n";
    auto ended = outcomes(Project(source, job + "default: {WAY: 0}\n").tune(), "WAY");
    CHECK(ended[1] == "ok");
    CHECK(ended[2].starts_with("wrong"));
    CHECK_CONTAINS(ended[3], "to allow arithmetic in 16 bits, write a `tolerance`");
    ended = outcomes(Project(source, job + "default: {WAY: 3}\n").tune(), "WAY");
    CHECK((ended[0] == "ok" && ended[1] == "ok"));
}

TEST_CASE("a wrong default does not pass as noise") {
    for (const std::string result : {"1.0f", "rintf(x[i] * 4) / 4"}) {
        const Project project =
            elementwise("float", "y[i] = " + result + ";", "[0]", ", expect: 'x[i]'", "{random: [1, 1.3]}");
        CHECK_CONTAINS(outcomes(project.tune({}, 1), "WAY")[0], "but `expect` gives");
    }
}

TEST_CASE("the steps of a quantiser excuse no bias") {
    const std::string body = "y[i] = T(rintf(float(x[i]) * 15) * 0.37f);\n"
                             "reinterpret_cast<short*>(y)[i] += WAY == 1 && float(y[i]) != 0 ? 1 : 0;";
    CHECK_CONTAINS(outcomes(elementwise("half", body, "[0, 1]").tune(), "WAY")[1], "wrong: y is biased");
}

TEST_CASE("an `expect` that follows a parameter holds on every draw") {
    const Project project("__global__ void k(const float* x, float* y, int* count) { y[0] = x[0]; *count = WAY; }",
                          "kernel: k\nparameters: {WAY: [1, 2]}\ndefault: {WAY: 1}\nblock: [1]\ngrid: [1]\narguments:\n"
                          "  - {name: x, type: float, size: 1, fill: random}\n  - {name: y, type: float, size: 1}\n"
                          "  - {name: count, type: int32, size: 1, expect: WAY}\n");
    const Json tuned = project.tune({"--set", "WAY=2"});
    CHECK(tuned["best"]["config"]["WAY"] == 2);
    CHECK(tuned["draws"] == 3);
}

TEST_CASE("the winner is verified on two more draws, where fills are random") {
    // The fault shows unless x[0] is what the first draw gives, which `first` brings back.
    const Project probe = elementwise("float", "y[i] = x[0];", "[0]", ", expect: 2");
    const std::string reason = probe.tune({}, 1)["trials"][0]["reason"];
    const std::size_t begin = reason.find(" is ") + 4;
    const std::string first = reason.substr(begin, reason.find(',') - begin);
    const Project project = elementwise("float", fmt::format("y[i] = WAY == 1 && x[0] != float({}) ? 7 : x[i];", first),
                                        "[0, 1]", ", expect: 'x[i]'");
    const Json tuned = project.tune({"--set", "WAY=1"}, 1);
    CHECK(tuned["trials"][0]["status"] == "ok");
    CHECK_CONTAINS(outcomes(tuned, "WAY")[1], "wrong: on another draw of the random fills, y[0] is 7");
    CHECK(project.tune({"--set", "WAY=0"})["draws"] == 3);
    CHECK(elementwise("float", "y[i] = x[i];", "[0]", ", expect: 'x[i]'", "i").tune()["draws"] == 1);
}

TEST_CASE("each output says how it was checked, how much was written, and how near it came to failing") {
    const Project project = elementwise("float", "if (i < 5) y[i] = x[i] * 1.001f;", "[0]",
                                        ", fill: 0, expect: 'x[i] if i < 5 else 0', tolerance: {relative: 0.004}");
    const Json checks = project.tune()["verification"];
    REQUIRE(checks.size() == 2);
    CHECK(checks[0]["check"] == "unchanged");
    CHECK(checks[1]["limit"] == "tolerance");
    CHECK(checks[1]["written"] == 5);
    CHECK(checks[1]["elements"] == 4096);
    CHECK(checks[1]["error_share"].get<double>() == doctest::Approx(0.25).epsilon(0.01));
    for (const auto& words : {Project::words(),
                              {"profile", "job.yaml", "--device", test_device()},
                              {"run", "job.yaml", "--device", test_device()},
                              {"run", "job.yaml", "--device", test_device(), "--iterations", "2"}}) {
        CHECK_CONTAINS(project.run(words).out,
                       "y: 5 of 4,096 elements written; each checked; largest error 25% of what its tolerance allows");
    }
}
