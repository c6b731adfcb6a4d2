#include "db/connection.hpp"
#include "tests/tool/tune/tuning_support.hpp"

#include <algorithm>

using namespace gputune;

namespace {

constexpr const char* fill_job =
    "kernel: k\nparameters: {B: [32, 64, 128], TIMES: [1, 2]}\nblock: [B]\ngrid: [1024 // B]\n"
    "arguments: [{name: y, type: int32, size: 1024, expect: 4}]\n";
constexpr const char* fill_source =
    "#include \"parts/outer.cuh\"\n__global__ void k(volatile int* y) {\n"
    "  for (int t = 0; t < TIMES; ++t) y[blockIdx.x * blockDim.x + threadIdx.x] = four(); }";

void write_headers(const Sandbox& sandbox, const std::string& folder, const std::string& four) {
    sandbox.write(folder + "parts/outer.cuh", "#include \"inner.cuh\"\n");
    sandbox.write(folder + "parts/inner.cuh", "__device__ int four() { return " + four + "; }\n");
}

std::ptrdiff_t explored(const Json& tuned) {
    return std::ranges::count_if(tuned["trials"], [](const Json& trial) { return trial["phase"] == "explore"; });
}

} // namespace

TEST_CASE("a second tune reuses the first until a header two levels down is edited") {
    const Project project(fill_source, fill_job);
    write_headers(project, "", "4");
    const Json first = project.tune({"--trials", "1000"});
    CHECK(first["tried"] == 6);
    CHECK(first["space"]["valid"] == 6);
    CHECK(first["trials"].back()["leader"] == first["best"]["config"]);

    write_headers(project, "", "4");
    const Json second = project.tune();
    CHECK(explored(second) == 0);
    for (const Json& trial : second["trials"]) {
        CHECK(trial["compile_ms"] == 0);
    }

    write_headers(project, "", "2 + 2");
    CHECK(explored(project.tune()) >= 6);
}

TEST_CASE("a folder with spaces, quotes and accents works from anywhere, with line info on") {
    const Sandbox sandbox;
    const std::string folder = "Zoë's 核 dir/";
    sandbox.write(folder + "k.cu", fill_source);
    write_headers(sandbox, folder, "4");
    const std::string job =
        sandbox.write(folder + "job.yaml", std::string("source: k.cu\noptions: [-lineinfo]\n") + fill_job);
    const std::string store = sandbox.path(folder + "résultats.db");
    Command command = sandbox.command({"tune", job, "--device", test_device(), "--trials", "2", "--db", store});
    command.environment["GPUTUNE_CACHE"] = sandbox.path(folder + "cache");
    const Finished tuned = run_command(command);
    CHECK_MESSAGE(tuned.status == 0, tuned.err);
    CHECK_CONTAINS(tuned.out, "Verified against `expect` for y");
    CHECK((tuned.out + tuned.err).find('\033') == std::string::npos);
    CHECK_CONTAINS(sandbox.run({"report", "--db", store}).out, "TIMES=");
}

TEST_CASE("budgets that make no sense are refused, and an empty space says which constraint emptied it") {
    const Project project(fill_source, std::string(fill_job) + "constraints: [B > 128]\n");
    write_headers(project, "", "4");
    for (const char* bad : {"0", "-3", "nan"}) {
        CHECK_CONTAINS(project.refusal(2, {std::string("--trials=") + bad}), "--trials");
        CHECK_CONTAINS(project.refusal(2, {std::string("--budget=") + bad}), "--budget");
    }
    CHECK_CONTAINS(project.refusal(1), "B > 128");
}

TEST_CASE("what the source rules out is not compiled again, whatever it says, and a missing header is") {
    const Project project(
        "#if WAY == 1\n#error header not found\n#elif WAY == 2\n#include <absent_header.h>\n#endif\n"
        "static_assert(WAY != 3, \"No such file: not found\");\n__global__ void k(float* y) { y[threadIdx.x] = 1; }",
        "kernel: k\nparameters: {WAY: [0, 1, 2, 3]}\nblock: [32]\ngrid: [1]\narguments: [{name: y, type: float, size: "
        "32, expect: 1}]\n");
    CHECK(outcomes(project.tune(), "WAY")[3].starts_with("compile"));
    std::map<int, bool> reused;
    const Json again = project.tune();
    for (const Json& trial : again["trials"]) {
        reused.emplace(trial["config"]["WAY"], trial["phase"] == "reuse");
    }
    CHECK(reused == std::map<int, bool>{{0, true}, {1, true}, {2, false}, {3, true}});
}

TEST_CASE("a configuration that found no room on the device is tried again by the next tune") {
    const Project project("__global__ void k(int* y, char* scratch) { y[threadIdx.x] = 4; }",
                          "kernel: k\nparameters: {BITS: {values: [10, 40], macro: false}}\nblock: [32]\ngrid: [1]\n"
                          "arguments:\n  - {name: y, type: int32, size: 32, expect: 4}\n"
                          "  - {name: scratch, type: int8, size: 2**BITS, verify: false}\n");
    CHECK_CONTAINS(outcomes(project.tune(), "BITS").at(40), "no room");
    const Json again = project.tune();
    CHECK(std::ranges::count_if(again["trials"], [](const Json& trial) {
              return trial["phase"] == "explore" && trial["config"]["BITS"] == 40;
          }) == 1);
}

TEST_CASE("the cache mends a source that lost its contents, and drops those that are no longer used") {
    const Project project(fill_source, fill_job);
    write_headers(project, "", "4");
    const fs::path cache = project.command({}).environment.at("GPUTUNE_CACHE");
    REQUIRE(explored(project.tune({"--trials", "1"})) == 1);
    const fs::path copy = *fs::directory_iterator(cache / "sources");
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(copy)) {
        if (file.is_regular_file()) {
            fs::resize_file(file, 0);
        }
    }
    CHECK(outcomes(project.tune(), "TIMES") == std::map<int, std::string>{{1, "ok"}, {2, "ok"}});

    fs::last_write_time(copy, fs::file_time_type::clock::now() - std::chrono::days(8));
    write_headers(project, "", "2 + 2");
    REQUIRE(explored(project.tune({"--trials", "1"})) == 1);
    CHECK_FALSE(fs::exists(copy));
}

TEST_CASE("with standard error closed, the progress goes nowhere") {
    const Project project(fill_source, fill_job);
    write_headers(project, "", "4");
    Command command = project.command(Project::words({"--json"}));
    command.arguments.insert(command.arguments.begin(), {"sh", "-c", R"(exec "$0" "$@" <&- 2>&-)"});
    const Finished tuned = run_command(command);
    REQUIRE(tuned.status == 0);
    CHECK(Json::parse(tuned.out)["tried"] == 6);
}

TEST_CASE("another default keeps the stored trials, unless it leaves something else in a buffer changed in place") {
    const auto job = [](const std::string& usual) {
        return "kernel: k\nparameters: {ADD: [1, 2], B: [32, 64]}\nblock: [B]\ngrid: [64 // B]\ndefault: " + usual +
               "\narguments: [{name: y, type: int32, size: 64, fill: 5}, {name: z, type: int32, size: 64, expect: 1}]";
    };
    const Project project("__global__ void k(int* y, int* z) {\n"
                          "  const int i = blockIdx.x * blockDim.x + threadIdx.x; y[i] += ADD; z[i] = 1; }",
                          job("{ADD: 1, B: 32}"));
    SUBCASE("the new default has been tried") {
        CHECK(project.tune()["best"]["config"]["ADD"] == 1);
    }
    SUBCASE("it has not") {
        CHECK(project.tune({"--trials", "1"})["best"]["config"]["ADD"] == 1);
    }
    project.write("job.yaml", "source: k.cu\n" + job("{ADD: 1, B: 64}"));
    CHECK(project.tune({"--trials", "2"})["trials"][0]["reused"] == true);

    for (const int add : {2, 1}) {
        project.write("job.yaml", "source: k.cu\n" + job("{B: 64, ADD: " + std::to_string(add) + "}"));
        const Json tuned = project.tune();
        CHECK(tuned["trials"][0]["reused"] == false);
        CHECK(outcomes(tuned, "ADD")[add] == "ok");
        CHECK_CONTAINS(outcomes(tuned, "ADD")[3 - add], "wrong");
        CHECK(explored(project.tune()) == 0);
    }
}

TEST_CASE("a default that once failed its expect stays wrong, though it would pass today") {
    const Project project(
        "__global__ void k(const int* x, int* z) { z[blockIdx.x * B + threadIdx.x] = x[0]; }",
        "kernel: k\nparameters: {B: [32, 64]}\nblock: [B]\ngrid: [64 // B]\ndefault: {B: 32}\n"
        "arguments: [{name: x, type: int32, size: 1, fill: 5}, {name: z, type: int32, size: 64, expect: 5}]");
    REQUIRE(explored(project.tune()) >= 2);
    // As a race would have left it, in a search that was interrupted.
    Store::open_to_write(project.path("gputune.db"))
        .connection()
        .script("DELETE FROM winners; UPDATE trials SET status = 'wrong', time_ms = NULL, score = NULL, "
                "reason = 'z[0] is 6, but `expect` gives 5' WHERE config ->> 'B' = 32");
    const Json again = project.tune();
    CHECK(explored(again) == 0);
    CHECK(again["best"]["config"]["B"] == 64);
    CHECK_CONTAINS(outcomes(again, "B").at(32), "wrong");
}

TEST_CASE("each case starts warm from the one before") {
    // The objective's steps are so steep that no noise can change the order of two configurations at different heights.
    const Project project("__global__ void k(int* y, int unused) { y[threadIdx.x] = 1; }", R"job(kernel: k
cases: [{N: 32}, {N: 64}]
parameters:
  X: {values: "range(30)", macro: false}
  Y: {values: "range(30)", macro: false}
  Z: {values: "range(30)", macro: false}
objective: time * 100000.0 ** (abs(X - 21) + abs(Y - 6) + abs(Z - 13))
block: [N]
grid: [1]
arguments: [{name: y, type: int32, size: N, expect: 1}, {name: unused, type: int32, value: 900 * X + 30 * Y + Z}]
)job");
    Command command = project.command({"tune", "job.yaml", "--device", test_device(), "--trials", "30", "--no-verdict",
                                       "--job-parameters-only", "--json"});
    // With a pool, trials would not end in the order in which they were chosen.
    command.environment["GPUTUNE_COMPILERS"] = "1";
    const Json cases = Json::parse(run_command(command).out)["cases"];
    const auto lowest_of_first = [](const Json& tuned, int tried) {
        std::map<Json, int> heights;
        int lowest = 90;
        for (const Json& trial : tuned["trials"]) {
            const Json& config = trial["config"];
            const int height = heights[config] = std::abs(config["X"].get<int>() - 21) +
                                                 std::abs(config["Y"].get<int>() - 6) +
                                                 std::abs(config["Z"].get<int>() - 13);
            lowest = std::ssize(heights) <= tried ? std::min(lowest, height) : lowest;
        }
        return lowest;
    };
    // From cold, the first 11 end several steps higher.
    CHECK(lowest_of_first(cases[1], 11) <= lowest_of_first(cases[0], 30));
}
