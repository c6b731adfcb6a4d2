// C = alpha * A * B + beta * C, accumulated in floats.
#include "planted.cuh"

__global__ void gemm(int m, int n, int depth, float alpha, float beta, const T* a, const T* b, T* c) {
    const int i = thread_index(), row = i / n, column = i % n;
    if (row >= m || (WAY == bug_skipped_update && row >= m / 16 * 16 && column >= n / 16 * 16)) {
        return;
    }
    const int end = WAY == bug_dropped_term_one && i == m * n - 1 ? depth - 1 : covered(depth, 8);
    const float sum = sum_of(WAY == bug_off_by_one, end, 1, [&](int k) {
        const float left = a[row * depth + k],
                    right = b[WAY == bug_swapped_index ? column * depth + k : k * n + column];
        return WAY == bug_low_precision ? in_tf32(left) * in_tf32(right) : times(left, right);
    });
    const float before = WAY == bug_dropped_term ? 0 : float(c[i]);
    c[i] = narrow(WAY == bug_wrong_scale ? alpha * (sum + beta * before) : alpha * sum + beta * before);
}

__global__ void gemm_reference(int m, int n, int depth, float alpha, float beta, const T* a, const T* b, T* c) {
    const int i = thread_index();
    if (i < m * n) {
        double sum = 0;
        for (int k = 0; k < depth; ++k) {
            sum += double(float(a[i / n * depth + k])) * float(b[k * n + i % n]);
        }
        c[i] = T(alpha * sum + double(beta) * float(c[i]));
    }
}
