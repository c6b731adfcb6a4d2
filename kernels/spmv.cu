// y = A x for a matrix in compressed sparse rows, with its launcher. LANES threads share each row.
#include <cuda_runtime.h>

#include <stdexcept>

namespace sparse {

template <int LANES>
__global__ void csr_spmv(int rows, const int* __restrict__ row_starts, const int* __restrict__ columns,
                         const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
    static_assert(LANES <= 32, "a row's threads must be in one warp");
    const int thread = blockIdx.x * blockDim.x + threadIdx.x;
    const int row = thread / LANES;
    float sum = 0;
    if (row < rows) {
        for (int entry = row_starts[row] + thread % LANES; entry < row_starts[row + 1]; entry += LANES) {
            sum += values[entry] * x[columns[entry]];
        }
    }
    for (int offset = LANES / 2; offset > 0; offset /= 2) {
        sum += __shfl_down_sync(0xffffffff, sum, offset, LANES);
    }
    if (row < rows && thread % LANES == 0) {
        y[row] = sum;
    }
}

void multiply(int rows, const int* row_starts, const int* columns, const float* values, const float* x, float* y,
              cudaStream_t stream) {
    constexpr int lanes = 32;
    const int threads = 128;
    const int blocks = (rows * lanes + threads - 1) / threads;
    csr_spmv<lanes><<<blocks, threads, 0, stream>>>(rows, row_starts, columns, values, x, y);
    if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
        throw std::runtime_error(cudaGetErrorString(error));
    }
}

} // namespace sparse
