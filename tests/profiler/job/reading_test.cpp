#include "profiler/base/text.hpp"
#include "tests/profiler/job/job_folder.hpp"

#include "profiler/job/read/load_job.hpp"
#include <rapidcheck.h>

namespace gputune {
namespace {

const std::string clean_job = R"(source: k.cu
kernel: scale
constants: {N: 1000000}
parameters:
  BLOCK: [64, 256]
default: {BLOCK: 256}
constraints: [N % BLOCK == 0 or BLOCK > 64]
block: [BLOCK]
grid: [ceil(N / BLOCK)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: float, size: 256, fill: random}
  - {name: y, type: float, size: 256, fill: random}
)";

TEST_CASE("a job as people save it means what the clean one does") {
    const JobFolder folder;
    const Hash clean = folder.fingerprint(clean_job);
    const std::string anchored = replaced(replaced(clean_job, "- {name: x", "- &x {name: x"),
                                          "{name: y, type: float, size: 256, fill: random}", "{name: y, <<: *x}");
    for (const std::string& text : {
             "\xef\xbb\xbf" + clean_job,
             replaced(clean_job, "\n", "\r\n"),
             replaced(clean_job, "\n", "  # note\n\n"),
             replaced(clean_job, ": ", ":\t"),
             "---\n" + clean_job + "...\n",
             clean_job + "---\n",
             replaced(clean_job, "1000000", "1e6"),
             replaced(clean_job, "1000000", "1_000_000"),
             replaced(clean_job, "1000000", "\"1000000\""),
             replaced(clean_job, "1000000", "10**6"),
             replaced(clean_job, "256", "0x100"),
             replaced(clean_job, "256", "'256'"),
             replaced(clean_job, "block: [BLOCK]", "block: BLOCK"),
             replaced(clean_job, "[64, 256]", "[64 * 4**k for k in range(2)]"),
             replaced(clean_job, "type: float", "type: np.float32"),
             replaced(clean_job, "type: float", "type: const float *"),
             anchored,
             "# From the \"ConfigurationSpace\" of a T1 file.\n" + clean_job,
         }) {
        CAPTURE(text);
        CHECK(folder.fingerprint(text) == clean);
        CHECK(folder.cases(text).front().parameters.front().values == std::vector<Value>{64, 256});
        CHECK(folder.variant(text).launches.front().grid == Extent{15625, 1, 1});
    }
}

TEST_CASE("a mistake is reported with its line and cure") {
    const JobFolder folder;
    const auto error = [&](const std::string& from, const std::string& to) {
        return folder.error(replaced(clean_job, from, to));
    };
    CHECK_CONTAINS(error("grid:", "gird:"), "job.yaml:9: unknown key 'gird'; did you mean 'grid'?");
    CHECK_CONTAINS(error("fill:", "fil:"), "job.yaml:12: unknown key 'fil'; did you mean 'fill'?");
    CHECK_CONTAINS(error("float", "flaot"), "job.yaml:12: in `'flaot'`: unknown type 'flaot'; did you mean 'float'?");
    CHECK_CONTAINS(error("default:", "kernel: b\ndefault:"),
                   "job.yaml:6: duplicate key 'kernel', first given on line 2");
    CHECK_CONTAINS(error("[ceil(N / BLOCK)]", "[max(1, N // BLOCK)]"), "job.yaml:9: 'max(1' is cut short");
    CHECK_CONTAINS(error("value: N", "value: min(N, 4)"), "Put the whole expression in quotes");
    CHECK_CONTAINS(error("fill: random}", "fill: 1, expect: x[i]}"), "put quotes round an expression");
    CHECK_CONTAINS(error("1000000", "1,000,000"), "quotes round a value that has a comma");
    CHECK_CONTAINS(error("[64, 256]", "[256, 1,000]"), "job.yaml:5: in `000`: a comma has split a number");
    CHECK_CONTAINS(error("[64, 256]", "[pair<int, float>]"), "Put the whole expression in quotes");
    CHECK_CONTAINS(error("default:", "defines: [SIZES=1,2]\ndefault:"), "job.yaml:6: '2' cannot be a macro's name");
    CHECK_CONTAINS(error("default:", "defines: {A:1}\ndefault:"), "put a space after each colon");
    CHECK_CONTAINS(error("value: N", "value:N"), "put a space after the colon");
    CHECK_CONTAINS(error("  BLOCK", "\tBLOCK"), "job.yaml:5: this line is indented with a tab");
    CHECK_CONTAINS(error("{BLOCK: 256}", "{BLOCK: 128}"), "the default BLOCK=128 is not among");
    CHECK_CONTAINS(error("{BLOCK: 256}", "{BLOK: 256}"), "did you mean 'BLOCK'?");
    CHECK_CONTAINS(error("1000000", "BLOCK * 4"), "BLOCK is a parameter");
    CHECK_CONTAINS(error("{N: 1000000}", "{N: M, M: N}"), "circle");
    CHECK_CONTAINS(error("[BLOCK]", "[1, 1, 1, 1]"), "one to three axes");
    CHECK_CONTAINS(error("value: N", "value: N * N"), "1000000000000 does not fit the type int32");
    CHECK_CONTAINS(error("value: N", "value: N, size: 4"), "'size' cannot go with 'value'");
    CHECK_CONTAINS(error("name: y", "name: x"), "two arguments are called 'x'");
    CHECK_CONTAINS(error("k.cu", "gone.cu"), "job.yaml:1: there is no source file");
    CHECK_CONTAINS(folder.error(clean_job + "---\nkernel: other\n"), "remove the '---'");
    CHECK_CONTAINS(error("kernel: ", "kernel:\xc2\xa0"), "job.yaml:2: this line has a no-break space");
    CHECK_CONTAINS(error("\n", "\r"), "carriage return alone");
    CHECK_CONTAINS(folder.error(""), "this is not a job");
}

TEST_CASE("an unknown name is reported with its expression when the job is loaded") {
    const JobFolder folder;
    for (const auto& [from, to] : {std::pair{"N % BLOCK", "N % BLOK"},
                                   {"ceil(N / BLOCK)", "ceil(N / BLOK)"},
                                   {"size: 256", "size: 4 * BLOK"},
                                   {"fill: random", "fill: i % BLOK"},
                                   {"default:", "defines: {X: N // BLOK}\ndefault:"},
                                   {"default:", "objective: time / BLOK\ndefault:"}}) {
        CHECK_THROWS_WITH_AS(load_job(folder.write("job.yaml", replaced(clean_job, from, to))),
                             doctest::Contains("did you mean 'BLOCK'"), InputError);
    }
}

TEST_CASE("constants see each other, the device and --set") {
    JobFolder folder;
    folder.device = {.kind = DeviceKind::cuda, .architecture = "sm_90", .sms = 132};
    const std::string text = one_launch + "constants: {HALF: N // 2, N: 4 * device.sms if device.gpu else 8}\n"
                                          "parameters: {P: [1, HALF, device.cc]}\ndefault: {P: 1}\n";
    const BoundJob job = folder.cases(text).front();
    CHECK(job.name == "job");
    CHECK(to_string(job.constants) == "HALF=264 N=528");
    CHECK(job.parameters.front().values == std::vector<Value>{1, 264, 90});
    CHECK(to_string(folder.cases(text, {"N=1e3"}).front().constants) == "HALF=500 N=1000");
    CHECK(folder.cases(text, {"P=[2, 3]"}).front().parameters.front().values == std::vector<Value>{2, 3});
    CHECK_THROWS_WITH_AS((void)folder.cases(text, {"HALV=1"}), doctest::Contains("did you mean 'HALF'"), InputError);
    CHECK_THROWS_WITH_AS((void)folder.cases(text, {"N"}), doctest::Contains("NAME=VALUE"), InputError);
}

TEST_CASE("values may be tokens, and defines may be C++") {
    const JobFolder folder;
    const std::string text = one_launch + R"(constants: {N: 8}
parameters:
  T: [float, unsigned int, "ops::Sum<int, 4>", max, 0.5f, true, 0.25]
  B: [4]
defines: {A: N // 2, B2: B * 2, C: sizeof(T), D: 0xFFFFFFFF, E: , F: true, G: '"text"', H(x): x * x}
options: [-DJ=2, -O3 --use_fast_math]
)";
    CHECK(folder.cases(text).front().parameters.front().values ==
          std::vector<Value>{"float", "unsigned int", "ops::Sum<int, 4>", "max", "0.5f", 1, 0.25});
    const CompileRequest request = folder.variant(text).programs.front().request;
    const auto spelled = [](const std::vector<Macro>& macros) {
        std::string all;
        for (const Macro& macro : macros) {
            all += macro.name + "=" + macro.value + ";";
        }
        return all;
    };
    CHECK(spelled(request.defines) == "A=4;C=sizeof(T);D=0xFFFFFFFF;E=1;F=true;G=\"text\";H(x)=x * x;J=2;");
    CHECK(spelled(request.parameters) == "T=float;B=4;B2=8;");
    CHECK(request.options == std::vector<std::string>{"-O3", "--use_fast_math"});
}

TEST_CASE("each case is a job of its own") {
    const JobFolder folder;
    const std::string text = one_launch + "constants: {M: 1, AREA: M * N}\ncases: [{N: 10}, {N: 20, M: 3}]\n"
                                          "streams: [1, 2, N]\n";
    const std::vector<BoundJob> cases = folder.cases(text);
    REQUIRE(cases.size() == 2);
    CHECK(cases[0].case_name == "M=1 N=10");
    CHECK(to_string(cases[1].constants) == "M=3 AREA=60 N=20");
    CHECK(cases[1].parameters.back().values == std::vector<Value>{1, 2, 20});
    CHECK(folder.cases(text, {"N=5", "M=5"}).size() == 1);
    CHECK_CONTAINS(folder.error(replaced(text, "M: 3", "MM: 3")), "does not set 'MM'");
}

TEST_CASE("past a limit a job is refused") {
    const JobFolder folder;
    std::string laughs = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n";
    for (int level = 1; level < 20; ++level) {
        laughs += fmt::format("x-{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
    }
    CHECK_CONTAINS(folder.error(laughs + one_launch), "aliases expand this file past the limit");
    CHECK_CONTAINS(folder.error("x-a: &a [*a]\n"), "inside the value that it stands for");
    CHECK_CONTAINS(folder.error("x-a: " + std::string(100, '[') + std::string(100, ']')), "limit of 64 levels");
    CHECK_CONTAINS(folder.error(one_launch + "#" + std::string(300000, 'x')), "larger than the limit of 256 KiB");
    CHECK_CONTAINS(folder.error(with_arguments({"{name: x, type: double, size: 2**40, fill: 0}"})), "takes 8.00 TiB");
    CHECK_CONTAINS(folder.error(with_arguments({"{name: x, type: float, size: 2**62}"})), "from 0 to 2**40");
    const std::string ranges = join(std::vector<std::string>(3, "range(60000)"), ", ");
    CHECK_CONTAINS(folder.error(with_arguments({"{name: x, type: int, fill: [" + ranges + "]}"})), "limit of 131072");
    CHECK_CONTAINS(folder.error(one_launch + "repeat: 10**9\n"), "from 0 to 10000");
    std::string doubling = with_arguments({"{name: a0, type: int, value: 1}"});
    std::string constants = one_launch + "constants:\n";
    for (int level = 0; level < 300; ++level) {
        doubling += fmt::format("  - {{name: a{0}, fields: [a{1}, a{1}]}}\n", level + 1, level);
        constants += fmt::format("  c{}: 1\n", level);
    }
    CHECK_CONTAINS(folder.error(doubling), "more arguments and fields than the limit");
    CHECK_CONTAINS(folder.error(constants), "these constants are more than the limit of 256");
    CHECK_THROWS_AS(load_job("/dev/zero"), InputError);
}

TEST_CASE("a damaged job is a variant or an InputError, and nothing else") {
    const JobFolder folder;
    CHECK(rc::check([&] {
        std::string text = replaced(clean_job, "1000000", "1000");
        for (int edits = *rc::gen::inRange(1, 4); edits > 0; --edits) {
            const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
            text.replace(at, *rc::gen::inRange<std::size_t>(0, 4), 1,
                         *rc::gen::elementOf(std::string("[]{}:,&*-\n \"'#?|")));
        }
        RC_ASSERT(!folder.error(text).empty());
    }));
}

} // namespace
} // namespace gputune
