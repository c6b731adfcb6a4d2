#include "tests/support/sandbox.hpp"

#include <doctest/doctest.h>
#include <nlohmann/json.hpp>

namespace gputune {
namespace {

const std::string copy_kernel = R"(#include "limit.cuh"
__global__ void copy(const unsigned char* from, unsigned char* to, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && i < LIMIT) to[i] = from[i];
}
)";

const std::string copy_job = R"(source: copy.cu
kernel: copy
constants: {N: 1024}
prepare: sh data.sh
parameters: {BLOCK: {values: [64, 200, 256], macro: false}}
default: {BLOCK: 64}
block: [BLOCK]
grid: [N // BLOCK]
arguments:
  - {name: from, type: uint8, size: N, fill: {file: x.bin}}
  - {name: to, type: uint8, size: N}
  - {name: n, type: int, value: N}
)";

class CopyProject : public Sandbox {
public:
    explicit CopyProject(const std::string& more = "") {
        write(folder + "limit.cuh", "#define LIMIT 100000\n");
        write(folder + "copy.cu", copy_kernel);
        write(folder + "data.sh", "echo \"$1\" >> \"${0%/*}/runs\"; yes | head -c \"${1#N=}\" > x.bin\n");
        write(job, copy_job + more);
    }

    [[nodiscard]] Json tune() const {
        return json({"tune", job, "--device", test_device(), "--job-parameters-only", "--strategy", "exhaustive"});
    }

    const std::string folder = "Zoë's 核 dir/";
    const std::string job = folder + "copy.yaml";
};

TEST_CASE("only commands that run the kernel run prepare, and an edit to a header makes results stale") {
    const CopyProject project;
    CHECK(project.json({"tune", project.job, "--dry-run"}).at("space").at("valid") == 3);
    CHECK(project.run({"best", project.job, "--device", test_device()}).status != 0);
    CHECK_FALSE(fs::exists(project.path(project.folder + "runs")));

    const Json tuned = project.tune();
    for (const Json& trial : tuned.at("trials")) {
        CHECK(trial.at("status") == (trial.at("config").at("BLOCK") == 200 ? "wrong" : "ok"));
    }
    fs::remove_all(project.path(".cache/prepared"));
    project.write(project.folder + "limit.cuh", "#define LIMIT 100000\n");
    CHECK(project.json({"best", project.job, "--device", test_device()}).at("match") == "exact");
    CHECK(project.run({"report"}).status == 0);
    project.write(project.folder + "limit.cuh", "#define LIMIT 200000\n");
    CHECK(project.json({"best", project.job, "--device", test_device()}, 1).at("match") == "stale");
    CHECK(read_file(project.path(project.folder + "runs")) == "N=1024\n");
}

TEST_CASE("a value from --set is not its own truth") {
    const CopyProject project;
    const Finished finished = project.run({"profile", project.job, "--device", test_device(), "--set", "BLOCK=300"});
    CHECK(finished.status == 1);
    CHECK_CONTAINS(finished.err, "to[900]");
}

TEST_CASE("the best for all cases is right on each") {
    const CopyProject project("cases: [{N: 1024}, {N: 1600}]\n");
    const Json tuned = project.tune();
    CHECK(tuned.at("cases").size() == 2);
    CHECK(tuned.at("overall").at("config").at("BLOCK") == 64);
    CHECK(read_file(project.path(project.folder + "runs")) == "N=1024\nN=1600\n");
}

} // namespace
} // namespace gputune
