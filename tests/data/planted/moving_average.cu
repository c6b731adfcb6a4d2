// An exponential moving average of a model's weights, kept in floats. A step moves it very little.
#include "planted.cuh"

__global__ void moving_average(int n, float share, const T* w, float* average) {
    const int threads = gridDim.x * blockDim.x;
    const int stride = WAY == bug_skipped_update ? 2 * threads : threads;
    for (int i = thread_index() + (WAY == bug_off_by_one); i < covered(n, threads); i += stride) {
        const float weight = w[WAY == bug_swapped_index ? thread_index() : i], before = average[i];
        const float pull = WAY == bug_wrong_scale ? 1.1f * share : share;
        float after = before + times(pull, weight - before);
        if (WAY == right_other_form) {
            after = (1 - share) * before + share * weight;
        }
        if (WAY == bug_dropped_term) {
            after = before + share * weight;
        }
        if (WAY == bug_double_count && i % threads == 0) {
            after += share * (weight - after);
        }
        average[i] = after;
    }
}
