#include "tests/tool/tune/tuning_support.hpp"

using namespace gputune;

namespace {

constexpr const char* blur_source = R"(
namespace coef { __constant__ float taps[4]; }
namespace img::detail {
template <class T, int TILE> __global__ void blur(T* y, int n) { y[threadIdx.x] = coef::taps[threadIdx.x % 2] * TILE + n; }
})";

std::string blur_job(const std::string& kernel, const std::string& symbol, const std::string& y_type,
                     const std::string& last) {
    return "kernel: " + kernel + "\nparameters: {TILE: [8, 16]}\nblock: [32]\ngrid: [1]\nsymbols: [{name: " + symbol +
           ", type: float, fill: 'i + 1'}]\narguments:\n  - {name: y, type: " + y_type +
           ", size: 32, expect: '(i % 2 + 1) * TILE + 3'}\n" + last;
}

constexpr const char* blur_name = "img::detail::blur<float, TILE>";
constexpr const char* two_taps = "'coef::taps', size: 2";
constexpr const char* int_n = "  - {name: n, type: int32, value: 3}\n";

} // namespace

TEST_CASE("a template in a namespace resolves, and its constant memory is filled in every module") {
    const Json tuned = Project(blur_source, blur_job(blur_name, two_taps, "float", int_n)).tune();
    CHECK(outcomes(tuned, "TILE") == std::map<int, std::string>{{8, "ok"}, {16, "ok"}});
    CHECK_CONTAINS(tuned["best"]["steps"][0]["kernel"].get<std::string>(), "img::detail::blur<float, ");
}

TEST_CASE("a job that does not fit its kernel gets one clear error") {
    const auto refusal = [](const std::string& job) { return Project(blur_source, job).refusal(2); };
    CHECK_CONTAINS(refusal(blur_job("img::detail::blurr<float, TILE>", two_taps, "float", int_n)), "blurr");
    CHECK_CONTAINS(refusal(blur_job(blur_name, "'coef::tapz', size: 2", "float", int_n)), "tapz");
    CHECK_CONTAINS(refusal(blur_job(blur_name, "'coef::taps', size: 5", "float", int_n)),
                   "holds 16 bytes, but the job gives it 20");
    CHECK_CONTAINS(refusal(blur_job(blur_name, two_taps, "float", "")), "takes 2 arguments");
    CHECK_CONTAINS(refusal(blur_job(blur_name, two_taps, "int32", int_n)), "takes a pointer to float");
    CHECK_CONTAINS(refusal(blur_job(blur_name, two_taps, "float", "  - {name: n, type: float, value: 3}\n")),
                   "takes an integer of 4 bytes");
    CHECK_CONTAINS(refusal(blur_job(blur_name, two_taps, "float", "  - {name: n, type: int64, value: 3}\n")),
                   "takes an integer of 4 bytes");
}

TEST_CASE("dynamic shared memory over 48 KiB runs, and past the device's limit costs no launch") {
    const Project project(
        R"(
        __global__ void k(int* y, int words) {
            __shared__ int small[4];
            extern __shared__ int large[];
            if (threadIdx.x == 0) { small[words % 4] = 5; large[words - 1] = 6; }
            __syncthreads();
            y[threadIdx.x] = small[words % 4] + large[words - 1];
        })",
        "kernel: k\nparameters: {KIB: [48, 60, 3000]}\nblock: [32]\ngrid: [1]\nshared: KIB * 1024\narguments:\n"
        "  - {name: y, type: int32, size: 32, expect: 11}\n  - {name: words, type: int32, value: KIB * 256}\n");
    const Json tuned = project.tune();
    auto ended = outcomes(tuned, "KIB");
    CHECK(ended[48] == "ok");
    CHECK(ended[60] == "ok");
    CHECK_CONTAINS(ended[3000], "limits: 3072000 B of dynamic");
    for (const Json& trial : tuned["trials"]) {
        CHECK((trial["launches"] == 0) == (trial["status"] == "limits"));
    }
}

TEST_CASE("a kernel may take no arguments, and the output says that nothing was verified") {
    const Json tuned = Project("__global__ void k() {}", "kernel: k\nblock: [32]\ngrid: [1]\n").tune();
    CHECK_CONTAINS(tuned["truth"].get<std::string>(), "nothing");
}

TEST_CASE("a parameter that changes nothing is reported, and its twins are not launched") {
    const Project project("__global__ void k(int* y) { y[threadIdx.x] = 1; }",
                          "kernel: k\nparameters: {IDLE: [1, 2, 3]}\nblock: [32]\ngrid: [1]\narguments: [{name: y, "
                          "type: int32, size: 32, expect: 1}]\n");
    const Json tuned = project.tune();
    int launched = 0;
    for (const Json& trial : tuned["trials"]) {
        launched += trial["phase"] == "explore" && trial["launches"] > 0 ? 1 : 0;
    }
    CHECK(launched == 1);
    CHECK_CONTAINS(tuned["notes"].dump(), "IDLE changed neither");
}

TEST_CASE("each case is tuned, and one configuration is named for all") {
    const Project project("__global__ void k(int* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1; }",
                          "kernel: k\nconstants: {N: 64}\ncases: [{N: 96}, {N: 4096}]\nparameters: {B: [32, 48, "
                          "64]}\nconstraints: [N % B == 0]\n"
                          "block: [B]\ngrid: [N // B]\narguments: [{name: y, type: int32, size: N, expect: 1}]\n");
    const Json tuned = project.tune();
    REQUIRE(tuned["cases"].size() == 2);
    CHECK(tuned["overall"]["config"]["B"] == 32);
    CHECK(tuned["overall"]["cases"].size() == 2);
}
