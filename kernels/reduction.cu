// Adds n floats to *total.
//   BLOCK    threads in a block: a power of two, from 32
//   COARSEN  elements that each thread adds up alone
//   SYNC     how a block joins its threads' sums: tree, shuffle or atomic

enum class Join { tree, shuffle, atomic };

constexpr int warp_size = 32;

__device__ float warp_sum(float value) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        value += __shfl_down_sync(0xffffffff, value, distance);
    }
    return value;
}

// Thread 0 gets the sum of the whole block.
__device__ float block_sum(float value) {
    __shared__ float sums[BLOCK];
    const int thread = threadIdx.x;
    if constexpr (Join::SYNC == Join::tree) {
        sums[thread] = value;
        __syncthreads();
#pragma unroll
        for (int half = BLOCK / 2; half > 0; half /= 2) {
            if (thread < half) {
                sums[thread] += sums[thread + half];
            }
            __syncthreads();
        }
        return sums[0];
    } else if constexpr (Join::SYNC == Join::shuffle) {
        value = warp_sum(value);
        if (thread % warp_size == 0) {
            sums[thread / warp_size] = value;
        }
        __syncthreads();
        return warp_sum(thread < BLOCK / warp_size ? sums[thread] : 0.0f);
    } else {
        if (thread == 0) {
            sums[0] = 0.0f;
        }
        __syncthreads();
        atomicAdd(&sums[0], value);
        __syncthreads();
        return sums[0];
    }
}

__global__ void reduce(int n, const float* __restrict__ x, double* total) {
    const int first = blockIdx.x * (BLOCK * COARSEN) + threadIdx.x;
    float sum = 0.0f;
#pragma unroll
    for (int step = 0; step < COARSEN; ++step) {
        const int i = first + step * BLOCK;
        sum += i < n ? x[i] : 0.0f;
    }
    sum = block_sum(sum);
    if (threadIdx.x == 0) {
        // A float total would soon be too large to take in a block's share exactly.
        atomicAdd(total, static_cast<double>(sum));
    }
}
