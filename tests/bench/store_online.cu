// What the online bandit loses on a GPU, over 1,000 launches with 32 block sizes, against always using the best.
//   nvcc -O2 -arch=native store_online.cu -I PREFIX/include -L PREFIX/lib -lgputune -o store_online
#include <gputune/gputune.h>

#include <algorithm>
#include <cstdio>
#include <vector>

__global__ void work(int n, int rounds, float* data) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        float value = data[i];
        for (int round = 0; round < rounds; ++round) {
            value = value * 0.5F + 1;
        }
        data[i] = value;
    }
}

struct Workload {
    const char* name;
    int n;
    int rounds;
};

int main() {
    float* data = nullptr;
    cudaEvent_t start, stop;
    cudaMalloc(&data, sizeof(float) << 25);
    cudaMemset(data, 0, sizeof(float) << 25);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    std::vector<int64_t> blocks;
    for (int block = 32; block <= 1024; block += 32) {
        blocks.push_back(block);
    }
    for (const Workload load :
         {Workload{"memory-bound", 1 << 25, 1}, {"compute-bound", 1 << 22, 400}, {"short", 1 << 20, 1}}) {
        const auto launch = [&](int block) {
            float ms = 0;
            cudaEventRecord(start);
            work<<<(load.n + block - 1) / block, block>>>(load.n, load.rounds, data);
            cudaEventRecord(stop);
            cudaEventSynchronize(stop);
            cudaEventElapsedTime(&ms, start, stop);
            return ms;
        };
        std::vector<double> sweep(blocks.size());
        for (size_t index = 0; index < 30 * blocks.size(); ++index) {
            sweep[index % blocks.size()] += launch(blocks[index % blocks.size()]);
        }
        const auto [fastest, slowest] = std::minmax_element(sweep.begin(), sweep.end());
        const int best = blocks[fastest - sweep.begin()];
        std::printf("%s: best block %d at %.1f us, worst %.2fx; regret", load.name, best, *fastest / 0.03,
                    *slowest / *fastest);
        for (int run = 0; run < 5; ++run) {
            gputune_online* online = gputune_online_open(nullptr, load.name, nullptr, blocks.data(), blocks.size());
            double chosen_ms = 0;
            double best_ms = 0;
            for (size_t index = 0; index < 1000; ++index) {
                const int64_t block = gputune_online_next(online);
                const float ms = launch(block);
                gputune_online_report(online, block, ms);
                if (index >= blocks.size()) {
                    chosen_ms += ms;
                    best_ms += launch(best);
                }
            }
            gputune_online_close(online);
            std::printf(" %.1f%%", 100 * (chosen_ms / best_ms - 1));
        }
        std::printf("\n");
    }
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
}
