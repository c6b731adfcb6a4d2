// One kernel for each way of reaching memory or arithmetic that the counting build must follow.
#include <cuda_fp16.h>
#include <mma.h>

extern "C" __global__ void strided(const float* in, float* out, int stride) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * stride] * 3.0f + 1.0f;
}

extern "C" __global__ void banks(float* out, int stride) {
    __shared__ float tile[32 * 33];
    tile[threadIdx.x % 32 * stride] = 1.0f;
    __syncthreads();
    out[blockIdx.x * blockDim.x + threadIdx.x] = tile[threadIdx.x % 32 * stride];
}

__device__ __noinline__ double through_pointer(const double* from, int i) {
    return from[i] * from[i];
}

extern "C" __global__ void generic(const double* in, double* out, int limit) {
    __shared__ double tile[256];
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = through_pointer(i < limit ? in : tile, threadIdx.x);
}

extern "C" __global__ void guarded(const float* in, float* out, int limit) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = 0;
    asm("{ .reg .pred inside; .reg .b64 from; setp.lt.s32 inside, %2, %3; mov.b64 from, %1;"
        "  @inside ld.global.L1::evict_first.f32 %0, [from + 0]; }"
        : "+f"(value)
        : "l"(in + i), "r"(i), "r"(limit));
    atomicAdd(out, value);
}

extern "C" __global__ void __launch_bounds__(256) halves(const __half2* in, __half2* out, int steps) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    __half2 value = in[i];
    for (int step = 0; step < steps; ++step) {
        value = __hfma2(value, value, value);
    }
    out[i] = value;
}

extern "C" __global__ void tensor(const __half* in, float* out, int steps) {
    using namespace nvcuda::wmma;
    fragment<matrix_a, 16, 16, 16, __half, row_major> a;
    fragment<matrix_b, 16, 16, 16, __half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0.0f);
    load_matrix_sync(a, in, 16);
    load_matrix_sync(b, in, 16);
    for (int step = 0; step < steps; ++step) {
        mma_sync(sum, a, b, sum);
    }
    store_matrix_sync(out, sum, 16, mem_row_major);
}

__device__ __noinline__ float twice(float x) {
    return x + x;
}
__device__ __noinline__ float square(float x) {
    return x * x;
}

extern "C" __global__ void indirect(float* out, int which) {
    __shared__ float4 staged[256];
    float (*const functions[])(float) = {twice, square};
    const unsigned to = __cvta_generic_to_shared(staged + threadIdx.x);
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;\ncp.async.wait_all;" ::"r"(to), "l"(out + 4 * threadIdx.x));
#endif
    __syncthreads();
    const float* row = &staged[threadIdx.x / 32].x;
    out[1024 + threadIdx.x] = functions[which & 1](row[0] + row[1] + row[2] + row[3]);
    if (which == 99) {
        printf("}; .entry %d", which);
    }
}
