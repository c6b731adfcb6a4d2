// C = A * B, where every variant rounds its inputs to TF32 as tensor cores do. The reference does not.
#include "planted.cuh"

__device__ float operand(float value) {
    if (WAY == bug_low_precision) {
        return float(bfloat16(value));
    }
    if (WAY == bug_small_values_flushed && fabsf(value) < 0.03f) {
        return 0;
    }
    if (WAY == right_ties_to_even) {
        const unsigned bits = __float_as_uint(value);
        return __uint_as_float((bits + 0xfffu + (bits >> 13 & 1)) & 0xffffe000u);
    }
    return in_tf32(value);
}

__global__ void gemm_tf32(int n, int depth, const float* a, const float* b, float* c) {
    const int i = thread_index(), row = i / n, column = i % n;
    if (row >= n) {
        return;
    }
    const int end = WAY == bug_dropped_term && column == n - 1 ? depth - 1 : covered(depth, 8);
    const auto term = [&](int k) {
        const float left = a[row * depth + k], right = b[k * n + column];
        const float high_left = operand(left), high_right = operand(right);
        // Two more products of what the rounding left over recover nearly all of a float's precision.
        return WAY == right_three_products ? high_left * high_right + (operand(left - high_left) * high_right +
                                                                       high_left * operand(right - high_right))
                                           : high_left * high_right;
    };
    const float sum = sum_of(WAY == bug_off_by_one, end, 1, term) + (WAY == bug_double_count ? term(depth / 2) : 0);
    c[WAY == bug_swapped_index ? column * n + row : i] = WAY == bug_wrong_scale ? sum * depth / (depth - 1) : sum;
}

__global__ void gemm_reference(int n, int depth, const float* a, const float* b, float* c) {
    const int i = thread_index();
    if (i < n * n) {
        double sum = 0;
        for (int k = 0; k < depth; ++k) {
            sum += double(a[i / n * depth + k]) * b[k * n + i % n];
        }
        c[i] = float(sum);
    }
}
