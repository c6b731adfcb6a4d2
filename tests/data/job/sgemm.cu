// C = alpha A B + beta C, with tiles in shared memory and in registers.
#include <cassert>
#include <cstdlib>
#include <cuda_runtime.h>

#define CEIL_DIV(a, b) (((a) + (b) - 1) / (b))

__global__ void sgemm_naive(int m, int n, int k, float alpha, const float* a, const float* b, float beta, float* c) {
    const uint column = blockIdx.x * blockDim.x + threadIdx.x;
    const uint row = blockIdx.y;
    if (column < n) {
        float sum = 0;
        for (int step = 0; step < k; ++step) {
            sum += a[row * k + step] * b[step * n + column];
        }
        c[row * n + column] = alpha * sum + beta * c[row * n + column];
    }
}

template <typename T, const int BM, const int BN, const int BK, const int TM, const int TN>
__global__ void __launch_bounds__((BM * BN) / (TM * TN))
    sgemm_tiled(int m, int n, int k, T alpha, const T* a, const T* b, T beta, T* c) {
    constexpr uint threads = BM * BN / (TM * TN);
    static_assert(BM % TM == 0 && BN % TN == 0, "a thread's tile must divide the block's");
    __shared__ T a_tile[BK][BM];
    __shared__ T b_tile[BK][BN];
    const uint top = blockIdx.y * BM, left = blockIdx.x * BN;
    const uint own_row = threadIdx.x / (BN / TN) * TM, own_column = threadIdx.x % (BN / TN) * TN;
    T sums[TM][TN] = {};
    for (uint base = 0; base < k; base += BK) {
        for (uint at = threadIdx.x; at < BM * BK; at += threads) {
            a_tile[at % BK][at / BK] = a[(top + at / BK) * k + base + at % BK];
        }
        for (uint at = threadIdx.x; at < BK * BN; at += threads) {
            b_tile[at / BN][at % BN] = b[(base + at / BN) * n + left + at % BN];
        }
        __syncthreads();
        for (uint step = 0; step < BK; ++step) {
            for (uint row = 0; row < TM; ++row) {
                for (uint column = 0; column < TN; ++column) {
                    sums[row][column] += a_tile[step][own_row + row] * b_tile[step][own_column + column];
                }
            }
        }
        __syncthreads();
    }
    for (uint row = 0; row < TM; ++row) {
        for (uint column = 0; column < TN; ++column) {
            T& result = c[(top + own_row + row) * n + left + own_column + column];
            result = alpha * sums[row][column] + beta * result;
        }
    }
}

void run_sgemm(int m, int n, int k, float alpha, const float* a, const float* b, float beta, float* c) {
    const uint BM = 64, BN = 64, BK = 8;
    const uint TM = 4, TN = 4;
    assert(m % BM == 0 && n % BN == 0 && k % BK == 0);
    dim3 gridDim(CEIL_DIV(n, BN), CEIL_DIV(m, BM));
    dim3 blockDim((BM * BN) / (TM * TN));
    sgemm_tiled<float, BM, BN, BK, TM, TN><<<gridDim, blockDim>>>(m, n, k, alpha, a, b, beta, c);
    if (cudaDeviceSynchronize() != cudaSuccess) {
        std::abort();
    }
}
