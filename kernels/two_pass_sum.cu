// The sum of an array in two passes, as a project would have it: kernels, their launcher and a program to try them.
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>

#ifndef BLOCK_SIZE
#define BLOCK_SIZE 256
#endif

#ifndef ITEMS_PER_THREAD
#define ITEMS_PER_THREAD 4
#endif

// The result is valid in thread 0.
__device__ float block_sum(float value) {
    __shared__ float warp_sums[32];
    for (int offset = 16; offset > 0; offset /= 2) {
        value += __shfl_down_sync(0xffffffff, value, offset);
    }
    if (threadIdx.x % 32 == 0) {
        warp_sums[threadIdx.x / 32] = value;
    }
    __syncthreads();
    float total = 0;
    if (threadIdx.x == 0) {
        for (int warp = 0; warp < BLOCK_SIZE / 32; ++warp) {
            total += warp_sums[warp];
        }
    }
    return total;
}

__global__ void partial_sums(const float* input, float* partials, int n) {
    const int first = blockIdx.x * BLOCK_SIZE * ITEMS_PER_THREAD + threadIdx.x;
    float sum = 0;
    for (int item = 0; item < ITEMS_PER_THREAD; ++item) {
        const int index = first + item * BLOCK_SIZE;
        sum += index < n ? input[index] : 0.0f;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
    }
}

__global__ void final_sum(const float* partials, float* total, int count) {
    float sum = 0;
    for (int index = threadIdx.x; index < count; index += BLOCK_SIZE) {
        sum += partials[index];
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        total[0] = sum;
    }
}

void sum_on_device(const float* input, float* total, int n) {
    const int per_block = BLOCK_SIZE * ITEMS_PER_THREAD;
    const int blocks = std::max(1, (n + per_block - 1) / per_block);
    float* partials = nullptr;
    cudaMalloc(&partials, blocks * sizeof(float));
    partial_sums<<<blocks, BLOCK_SIZE>>>(input, partials, n);
    final_sum<<<1, BLOCK_SIZE>>>(partials, total, blocks);
    cudaFree(partials);
}

int main() {
    const int n = 1 << 20;
    float* numbers = nullptr;
    cudaMallocManaged(&numbers, (n + 1) * sizeof(float));
    std::fill_n(numbers, n, 0.5f);
    sum_on_device(numbers, numbers + n, n);
    cudaDeviceSynchronize();
    std::printf("%g\n", numbers[n]);
    cudaFree(numbers);
}
