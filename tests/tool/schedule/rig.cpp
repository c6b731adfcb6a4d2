#include "tests/tool/schedule/rig.hpp"

#include "profiler/base/machine.hpp"
#include "profiler/job/data/npy.hpp"

#include <cstring>

namespace gputune {

Rig::Rig() {
    write("k.cu", R"(
__global__ void smooth(int n, const int* x, int* y, int* total) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        y[i] = (i > 0 ? x[i - 1] : 0) + x[i] + (i + 1 < n ? x[i + 1] : 0);
        atomicAdd(total, x[i]);
    }
}
__device__ __noinline__ int place_of_block() { return blockIdx.y * gridDim.x + blockIdx.x; }
__global__ void place(int* y) { y[(blockIdx.y * gridDim.x + blockIdx.x) * 32 + threadIdx.x] = 1000 * place_of_block() + gridDim.y; }
__global__ void step(int n, const int* x, int* y) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) y[i] += x[i];
}
)");
    write("smooth.yaml", R"(source: k.cu
kernel: smooth
constants: {N: 10001}
parameters: {BLOCK: {values: [64, 96], macro: false}}
block: [BLOCK]
grid: [ceil(N / BLOCK)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: int32, size: N, fill: i % 7, per_block: BLOCK, halo: 1}
  - {name: y, type: int32, size: N, per_block: BLOCK}
  - {name: total, type: int32, size: 1, fill: 5, merge: sum}
)");
    write("place.yaml", R"(source: k.cu
kernel: place
constants: {N: 37}
block: [32]
grid: [5, N]
arguments:
  - {name: y, type: int32, size: 160 * N, per_block: 160, expect: i // 32 * 1000 + N}
)");
    write("step.yaml", R"(source: k.cu
kernel: step
constants: {N: 10001}
block: [64]
grid: [ceil(N / 64)]
arguments:
  - {name: n, type: int32, value: N}
  - {name: x, type: int32, size: N, fill: i, per_block: 64}
  - {name: y, type: int32, size: N, fill: 1, per_block: 64, expect: "x[i] + y[i]"}
)");
}

void Rig::edit(const std::string& name, const std::string& from, const std::string& to) const {
    std::string text = read_file(path(name));
    REQUIRE(text.find(from) != std::string::npos);
    write(name, text.replace(text.find(from), from.size(), to));
}

Json Rig::on_one(std::vector<std::string> words) const {
    words.insert(words.end(), {"--device", test_device()});
    return json(std::move(words));
}

Json Rig::on_two(std::vector<std::string> words) const {
    words.insert(words.end(), {"--device", two_devices()});
    return json(std::move(words));
}

std::string Rig::refusal(std::vector<std::string> words, const std::string& devices, int status) const {
    words.insert(words.end(), {"--device", devices});
    const Finished finished = run(std::move(words));
    CHECK_MESSAGE(finished.status == status, finished.err);
    return finished.err;
}

std::vector<int> Rig::saved(const std::string& name) const {
    const std::string file = read_file(path(name));
    const ArrayLayout layout = npy_layout(file).value();
    REQUIRE(layout.type == Scalar::int32);
    std::vector<int> numbers(layout.count);
    std::memcpy(numbers.data(), file.data() + layout.offset, numbers.size() * sizeof(int));
    return numbers;
}

std::string two_devices() {
    return testing_on_gpu() ? "cuda:0,cuda:0" : processors_of("cpu").size() > 1 ? "cpu:0,cpu:1" : "cpu:0,cpu:0";
}

} // namespace gputune
