#include "tests/tool/check/program/repository.hpp"

#include <fmt/core.h>

namespace gputune {

Repository::Repository() {
    write("k.cu", R"(#include "settle.cuh"
__global__ void k(const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = settle(x[i]);
})");
    write("settle.cuh", header(1000));
    write("job.yaml", job());
    write(".gitignore", ".cache\n*.db*\n*.bin\n");
    git({"init", "--quiet"});
    commit();
}

std::string Repository::header(int steps, const std::string& factor) {
    return fmt::format(R"(#define STEPS {}
__device__ float settle(float x) {{
    float sum = 0;
    for (int step = 0; step < STEPS * WASTE; ++step) sum = 0.5f * sum + x;
    return {} * sum;
}})",
                       steps, factor);
}

std::string Repository::job(const std::string& more, const std::string& output_keys) {
    return fmt::format(R"(source: k.cu
kernel: k
parameters: {{WASTE: [1, 10]}}
block: [32]
grid: [N // 32]
arguments:
  - {{name: x, type: float, size: N, fill: random}}
  - {{name: y, type: float, size: N{}}}
{}{}
)",
                       output_keys, more.find("constants") == std::string::npos ? "constants: {N: 256}\n" : "", more);
}

void Repository::git(std::vector<std::string> words) const {
    words.insert(words.begin(), {"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c",
                                 "protocol.file.allow=always"});
    const Finished finished =
        run_command({.arguments = words, .directory = path(), .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}});
    REQUIRE_MESSAGE(finished.status == 0, finished.err);
}

void Repository::commit() const {
    git({"add", "--all"});
    git({"commit", "--quiet", "--message", "a version"});
}

std::vector<std::string> Repository::words(std::vector<std::string> more) {
    more.insert(more.begin(), {"check", "--device", testing_on_gpu() ? test_device() : "cpu:0", "--threshold", "60%"});
    return more;
}

std::string Repository::complaint(int status, std::vector<std::string> more) const {
    const Finished finished = run(words(std::move(more)));
    CHECK_MESSAGE(finished.status == status, finished.err, finished.out);
    return finished.err;
}

} // namespace gputune
