// The squared norm of all gradients, as one partial sum a block, from a grid that just fills the GPU.
#include "block_reduce.cuh"

#include <cuda_runtime.h>
#include <stddef.h>

#ifndef WAVES
#define WAVES 2
#endif

template <class T>
__global__ void norm_squared(float* partials, const T* gradients, size_t count) {
    __shared__ float scratch[32];
    float sum = 0;
    for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += blockDim.x * gridDim.x) {
        sum += (float)gradients[index] * (float)gradients[index];
    }
    sum = block_reduce(sum, scratch, Add());
    if (threadIdx.x == 0) {
        partials[blockIdx.x] = sum;
    }
}

// Returns how many partial sums it wrote.
template <class T>
int launch_norm_squared(float* partials, const T* gradients, size_t count, const cudaDeviceProp& properties) {
    const int block_size = 512;
    const int grid_size = properties.multiProcessorCount * WAVES;
    norm_squared<T><<<grid_size, block_size>>>(partials, gradients, count);
    return grid_size;
}

template int launch_norm_squared(float*, const float*, size_t, const cudaDeviceProp&);
