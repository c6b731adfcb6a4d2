// Eight kinds of kernel, each in a file with its host code, through the built program.

#include "profiler/base/text.hpp"
#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

std::vector<std::string> on_test_device(std::vector<std::string> arguments, const std::vector<std::string>& sets) {
    arguments.insert(arguments.end(), {"--device", test_device()});
    for (const std::string& set : sets) {
        arguments.insert(arguments.end(), {"--set", set});
    }
    return arguments;
}

/// `drafted` makes the sizes in the job from `init` small. `finished` is the same job with a truth of its own.
void init_profile_and_tune(const std::string& source, const std::vector<std::string>& drafted,
                           const std::string& finished, std::size_t steps = 1) {
    const Sandbox sandbox;
    REQUIRE(sandbox.run({"init", source, "-o", "drafted.yaml"}).status == 0);
    const Json profile = sandbox.json(on_test_device({"profile", "drafted.yaml"}, drafted));
    REQUIRE(profile.at("kernels").size() == steps);
    for (const Json& kernel : profile.at("kernels")) {
        CHECK(kernel.at("time_ms") > 0);
        CHECK(kernel.at("verdict").is_string());
    }

    const Json tuned = sandbox.json(on_test_device({"tune", finished, "--trials", testing_on_gpu() ? "3" : "2"}, {}));
    CHECK(tuned.at("best").at("time_ms") > 0);
    for (const Json& trial : tuned.at("trials")) {
        CHECK_MESSAGE(trial.at("status") == "ok", trial.dump());
    }
    if (!testing_on_gpu() && fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cuda")) {
        const Json compiled = sandbox.json({"profile", finished, "--arch", "sm_90"});
        CHECK(compiled.at("kernels").back().at("registers") > 0);
    }
    const std::string text = read_file(finished);
    CHECK((steps > 1 || split_lines(text).size() <= 25));
}

TEST_CASE("a two-pass reduction") {
    init_profile_and_tune(example_job("../kernels/two_pass_sum.cu"), {"N=50000"}, example_job("two_pass_sum.yaml"), 2);
}

TEST_CASE("a sparse matrix times a vector") {
    init_profile_and_tune(example_job("../kernels/spmv.cu"), {"ROWS=1000"}, example_job("spmv.yaml"));
}

TEST_CASE("a convolution that takes one struct") {
    init_profile_and_tune(example_job("../kernels/convolution.cu"), {"WIDTH=100", "HEIGHT=70"},
                          example_job("convolution.yaml"));
}

TEST_CASE("a templated matrix multiply") {
    init_profile_and_tune(test_data("job/sgemm.cu"), {"M=128", "N=128", "K=128"}, test_data("job/sgemm.yaml"));
}

TEST_CASE("layer normalisation") {
    init_profile_and_tune(test_data("job/layer_norm.cu"), {"ROWS=16"}, test_data("job/layer_norm.yaml"));
}

TEST_CASE("softmax") {
    init_profile_and_tune(test_data("job/softmax.cu"), {"ROWS=16"}, test_data("job/softmax.yaml"));
}

TEST_CASE("a time-tiled stencil") {
    init_profile_and_tune(test_data("job/heat.cu"), {"N=50000"}, test_data("job/heat.yaml"));
}

TEST_CASE("a global norm sized by the number of SMs") {
    init_profile_and_tune(test_data("job/global_norm.cu"), {"COUNT=50000"}, test_data("job/global_norm.yaml"));
}

} // namespace
} // namespace gputune
