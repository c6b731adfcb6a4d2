// Normalises each row of a half-precision matrix, with one block a row.
#include "block_reduce.cuh"

#include <cuda_fp16.h>
#include <stdio.h>

typedef __half activation;

__global__ void layer_norm(activation* out, const activation* in, const float* weight, const float* bias, int cols,
                           float eps) {
    extern __shared__ float scratch[];
    in += (size_t)blockIdx.x * cols;
    out += (size_t)blockIdx.x * cols;
    float sum = 0;
    for (int column = threadIdx.x; column < cols; column += blockDim.x) {
        sum += __half2float(in[column]);
    }
    const float mean = block_reduce(sum, scratch, Add()) / cols;
    float squares = 0;
    for (int column = threadIdx.x; column < cols; column += blockDim.x) {
        const float centred = __half2float(in[column]) - mean;
        squares += centred * centred;
    }
    const float scale = rsqrtf(block_reduce(squares, scratch, Add()) / cols + eps);
    for (int column = threadIdx.x; column < cols; column += blockDim.x) {
        out[column] = __float2half((__half2float(in[column]) - mean) * scale * weight[column] + bias[column]);
    }
}

__global__ void layer_norm_reference(float* out, const activation* in, const float* weight, const float* bias,
                                     int cols, float eps) {
    const size_t first = (size_t)(blockIdx.x * blockDim.x + threadIdx.x) * cols;
    double sum = 0, squares = 0;
    for (int column = 0; column < cols; ++column) {
        const double value = __half2float(in[first + column]);
        sum += value;
        squares += value * value;
    }
    const double mean = sum / cols, deviation = sqrt(squares / cols - mean * mean + eps);
    for (int column = 0; column < cols; ++column) {
        out[first + column] = (__half2float(in[first + column]) - mean) / deviation * weight[column] + bias[column];
    }
}

void layer_norm_forward(activation* out, const activation* in, const float* weight, const float* bias, int rows,
                        int cols, const int block_size) {
    const size_t shared_bytes = block_size / 32 * sizeof(float);
    layer_norm<<<rows, block_size, shared_bytes>>>(out, in, weight, bias, cols, 1e-5f);
    if (cudaGetLastError() != cudaSuccess) {
        fprintf(stderr, "layer_norm did not launch\n");
    }
}
