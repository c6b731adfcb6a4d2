// The softmax of each row, in one pass for the maximum and the sum, and one for the result.
#include "block_reduce.cuh"

#include <math.h>

#ifndef THREADS
#define THREADS 128
#endif

extern "C" __global__ void softmax(const float* __restrict__ logits, float* __restrict__ probabilities, int cols) {
    __shared__ float scratch[THREADS / 32];
    const size_t first = (size_t)blockIdx.x * cols;
    float largest = -INFINITY;
    float sum = 0;
    for (int column = threadIdx.x; column < cols; column += THREADS) {
        const float logit = logits[first + column];
        const float next = fmaxf(largest, logit);
        sum = sum * expf(largest - next) + expf(logit - next);
        largest = next;
    }
    const float row_largest = block_reduce(largest, scratch, Larger());
    const float row_sum = block_reduce(sum * expf(largest - row_largest), scratch, Add());
    for (int column = threadIdx.x; column < cols; column += THREADS) {
        probabilities[first + column] = expf(logits[first + column] - row_largest) / row_sum;
    }
}

void softmax_rows(const float* logits, float* probabilities, int rows, int cols) {
    softmax<<<rows, THREADS>>>(logits, probabilities, cols);
}
