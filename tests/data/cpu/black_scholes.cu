// Prices of European options, in a file with its host program.
#include <cuda_runtime.h>

#include <cassert>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <vector>

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        std::cerr << cudaGetErrorString(status) << '\n';
}

__host__ __device__ inline float normal(float d) {
    return 0.5f * std::erfc(-d * float(M_SQRT1_2));
}

__global__ void black_scholes(const float* spot, const float* strike, const float* years, float* call, float* put,
                              float rate, float volatility, uint n) {
    const uint i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    assert(years[i] > 0 && years[i] < INFINITY);
    const float spread = volatility * std::sqrt(years[i]), discounted = strike[i] * exp(-rate * years[i]);
    const float d = (logf(spot[i] / strike[i]) + (rate + powf(volatility, 2) / 2) * years[i]) / spread;
    call[i] = spot[i] * normal(d) - discounted * normal(d - spread);
    put[i] = discounted * normcdff(spread - d) - spot[i] * normcdff(-d);
}

int main() {
    std::vector<float> host(5 * 1024, 1);
    float* data;
    check(cudaMalloc(&data, host.size() * sizeof(float)));
    check(cudaMemcpy(data, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
    black_scholes<<<4, 256>>>(data, data + 1024, data + 2048, data + 3072, data + 4096, 0.02f, 0.3f, 1024);
    check(cudaDeviceSynchronize());
    std::printf("done\n");
}
