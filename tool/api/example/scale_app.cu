// scale_app [N]: ITEMS comes from the lock file when this is built. The block size comes from the store if this size
// was tuned, and is otherwise learned while the program works.
#include "scale.cu"
#include "scale_tuned.hpp"

#include <gputune/gputune.hpp>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "scale_app: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

static float timed_launch(int n, int block, const float* x, float* y, cudaEvent_t start, cudaEvent_t stop) {
    check(cudaEventRecord(start));
    scale<<<(n + block * ITEMS - 1) / (block * ITEMS), block>>>(n, 3, x, y);
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    float ms = 0;
    check(cudaEventElapsedTime(&ms, start, stop));
    return ms;
}

int main(int argc, char** argv) {
    const int n = argc > 1 ? std::max(std::atoi(argv[1]), 1) : tuned::scale::tuned_for::constants::N;
    const std::string size = "N=" + std::to_string(n);
    std::vector<float> host(n, 2);
    float* x = nullptr;
    float* y = nullptr;
    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    check(cudaMalloc(&x, n * sizeof(float)));
    check(cudaMalloc(&y, n * sizeof(float)));
    check(cudaMemcpy(x, host.data(), n * sizeof(float), cudaMemcpyHostToDevice));
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));

    const gputune::Results results;
    const gputune::Best best = results.exact("scale", size);
    gputune::Online online(results, "scale " + size, {32, 64, 96, 128, 192, 256, 384, 512, 768, 1024});
    const int launches = 1000;
    double total_ms = 0;
    for (int launch = 0; launch < launches; ++launch) {
        const int block = best ? best.integer("BLOCK", 256) : online.next();
        const float ms = timed_launch(n, block, x, y, start, stop);
        if (!best) {
            online.report(block, ms);
        }
        total_ms += ms;
    }

    check(cudaMemcpy(host.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost));
    const bool right = std::count(host.begin(), host.end(), 6.0F) == n;
    std::printf("%s ITEMS=%d BLOCK=%d (%s): %.2f us a launch, %s\n", size.c_str(), ITEMS,
                static_cast<int>(best.integer("BLOCK", online.best())), best ? "from the store" : "learned online",
                1e3 * total_ms / launches, right ? "right" : "WRONG");
    return right ? 0 : 1;
}
