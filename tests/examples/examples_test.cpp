#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

#include <set>

using namespace gputune;

namespace {

/// Tunes for a few trials. Every configuration that the constraints let through must work.
Json tune_briefly(const std::string& job, std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"tune", job, "--device", test_device(), "--job-parameters-only"});
    Json result = Sandbox().json(arguments);
    for (const Json& trial : result.at("trials")) {
        CHECK_MESSAGE(trial.at("status") == "ok", job, ": ", trial.dump());
    }
    CHECK(result.at("best").at("time_ms") > 0);
    CHECK(result.at("speedup") > 0);
    return result;
}

/// A GPU runs the job as it ships. The CPU gets sizes that are multiples of no tile, to verify each kernel's edges.
void check_example(const std::string& name, const std::vector<std::string>& awkward_sizes) {
    std::vector<std::string> arguments = {"--strategy", "random", "--trials", testing_on_gpu() ? "16" : "5"};
    for (const std::string& size : testing_on_gpu() ? std::vector<std::string>{} : awkward_sizes) {
        arguments.insert(arguments.end(), {"--set", size});
    }
    tune_briefly(example_job(name + ".yaml"), arguments);
}

} // namespace

TEST_CASE("saxpy") {
    check_example("saxpy", {"N=10007"});
}

TEST_CASE("reduction") {
    check_example("reduction", {"N=40009"});
}

TEST_CASE("histogram") {
    check_example("histogram", {"N=70003"});
}

TEST_CASE("transpose") {
    check_example("transpose", {"ROWS=131", "COLUMNS=77"});
}

TEST_CASE("stencil") {
    check_example("stencil", {"WIDTH=301", "HEIGHT=67"});
}

TEST_CASE("matmul") {
    check_example("matmul", {"M=75", "N=132", "K=44"});
}

TEST_CASE("nbody") {
    check_example("nbody", {"N=301"});
}

TEST_CASE("a T1 file of Kernel Tuner's dialect tunes as it is") {
    const Json result = tune_briefly(test_data("t1/kernel_tuner.json"), {"--strategy", "exhaustive"});
    CHECK(result.at("space").at("valid") == 6);
    CHECK(result.at("default").at("config").at("block_size_x") == 64);
}

TEST_CASE("a T1 file of KTT's dialect tunes within its own budget, and is profiled") {
    const Json result = tune_briefly(test_data("t1/ktt.json"), {"--strategy", "exhaustive"});
    std::set<std::string> tried;
    for (const Json& trial : result.at("trials")) {
        tried.insert(trial.at("config").dump());
    }
    CHECK(tried.size() == 3);
    const Json profile = Sandbox().json({"profile", test_data("t1/ktt.json"), "--device", test_device()});
    CHECK(profile.at("kernels").at(0).at("time_ms") > 0);
}
