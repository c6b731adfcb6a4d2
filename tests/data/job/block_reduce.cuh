#pragma once

struct Add {
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Larger {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Every thread gets the result. `scratch` has a float for each warp.
template <class Operation>
__device__ float block_reduce(float value, float* scratch, Operation combine) {
    for (int offset = 16; offset > 0; offset /= 2) {
        value = combine(value, __shfl_xor_sync(0xffffffff, value, offset));
    }
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        scratch[threadIdx.x / 32] = value;
    }
    __syncthreads();
    value = scratch[0];
    for (unsigned warp = 1; warp < blockDim.x / 32; ++warp) {
        value = combine(value, scratch[warp]);
    }
    return value;
}
