#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

using namespace gputune;

namespace {

bool lacks_pytorch() {
    const char* script = "import importlib.util, sys; sys.exit(importlib.util.find_spec('torch') is None)";
    return run_command({.arguments = {"env", "python3", "-c", script}}).status != 0;
}

} // namespace

TEST_CASE("PyTorch is traced, although it brings its own CUPTI" * doctest::skip(lacks_pytorch())) {
    const Sandbox sandbox;
    const char* script = "import torch\nx = torch.ones(1 << 20, device='cuda')\n"
                         "for _ in range(7): x = x.abs()\nprint(int(x.sum()))";
    const Finished traced =
        sandbox.run({"profile", "--json", "-o", "out.json", "--kernel", "Abs", "--", "python3", "-c", script});
    REQUIRE_MESSAGE(traced.status == 0, traced.err);
    CHECK(traced.out == "1048576\n");
    const Json kernels = Json::parse(read_file(sandbox.path("out.json")))["kernels"];
    REQUIRE_MESSAGE(kernels.size() == 1, kernels.dump());
    CHECK(kernels[0]["calls"] == 7);
}
