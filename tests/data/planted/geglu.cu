// A gated unit: the tanh form of GELU of one half of each row, times the other half.
#include "planted.cuh"

__global__ void geglu(int n, int width, const T* x, T* y) {
    const int i = thread_index();
    if (i >= covered(n, 4)) {
        return;
    }
    const T* row = x + i / width * 2 * width;
    const int column = i % width;
    const float u = row[WAY == bug_swapped_index ? width + column : column];
    const float gate =
        row[WAY == bug_swapped_index ? column : width + (WAY == bug_off_by_one ? min(column, width - 2) : column)];
    const float cubic = WAY == bug_dropped_term ? 0 : WAY == bug_wrong_scale ? 0.04715f : 0.044715f;
    float inner =
        WAY == right_fma ? u * fmaf(0.79788456f * cubic, u * u, 0.79788456f) : 0.79788456f * (u + cubic * u * u * u);
    inner = WAY == bug_clamped ? fmaxf(inner, -3) : inner;
    float result = 0.5f * u * (1 + tanhf(inner));
    if (WAY == right_other_form || WAY == right_fast_math) {
        result = quotient(u, 1 + exponential(-2 * inner));
    }
    y[i] = narrow((WAY == right_half2 ? in_type(result) : result) * gate);
}
