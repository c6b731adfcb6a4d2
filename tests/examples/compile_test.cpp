#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

TEST_CASE("each example compiles for an H100 without spills, in the branches that its default takes and in the others" *
          doctest::skip(testing_on_gpu() || !fs::exists(install_prefix() / "libexec/gputune/gputune-worker-cuda"))) {
    const std::vector<std::vector<std::string>> configurations = {
        {"saxpy", "COARSEN=8"},
        {"reduction"},
        {"reduction", "SYNC=shuffle"},
        {"reduction", "SYNC=atomic"},
        {"histogram", "WIDTH=16", "COPIES=8"},
        {"transpose"},
        {"stencil"},
        {"stencil", "STAGED=0", "TILE_X=2", "TILE_Y=4", "ADJACENT=1"},
        {"matmul"},
        {"matmul", "TILE_X=8", "TILE_Y=8", "VECTOR=4", "PAD=4", "PREFETCH=1"},
        {"nbody"},
        {"nbody", "STAGE=0", "SPLIT=2", "COARSEN=4", "UNROLL=8"}};
    const Sandbox sandbox;
    for (const std::vector<std::string>& words : configurations) {
        CAPTURE(words[0]);
        std::vector<std::string> arguments = {"profile", example_job(words[0] + ".yaml"), "--arch", "sm_90"};
        for (std::size_t at = 1; at < words.size(); ++at) {
            arguments.insert(arguments.end(), {"--set", words[at]});
        }
        const Json kernel = sandbox.json(arguments).at("kernels").at(0);
        CHECK(kernel.at("registers") > 0);
        CHECK(kernel.at("spill_bytes") == 0);
    }
}
