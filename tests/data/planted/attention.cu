// Causal attention of one head, with a thread for each number of the output and a softmax that is kept up as it goes.
#include "planted.cuh"

constexpr int width = 32;

__global__ void attention(int length, const T* q, const T* k, const T* v, T* out) {
    const int query = blockIdx.x, lane = threadIdx.x;
    const float scale = WAY == bug_wrong_scale ? 0.17f : 1 / sqrtf(width);
    const auto score = [&](int key) {
        const float left = q[query * width + lane], right = k[key * width + lane];
        const float product = WAY == right_other_form ? warp_sum(left * scale * right) : warp_sum(left * right) * scale;
        return WAY == bug_low_precision ? in_half(product) : product;
    };
    int keys = WAY == bug_off_by_one ? min(query + 2, length) : min(query + 1, covered(length, 16));
    // A query at the start of a tile misses its own key.
    keys -= WAY == bug_dropped_term && query > 0 && query % 32 == 0;
    float top = -1e30f, total = 0, sum = 0;
    for (int key = 0; WAY == right_two_passes && key < keys; ++key) {
        top = fmaxf(top, score(key));
    }
    for (int turn = 0; turn < keys; ++turn) {
        const int key = WAY == right_reversed ? keys - 1 - turn : turn;
        const float logit = score(key), next = fmaxf(top, logit), shrink = exponential(top - next);
        const float weight = WAY == bug_small_values_flushed && logit - next < -5 ? 0 : exponential(logit - next);
        const float value = v[(WAY == bug_swapped_index && key % 32 >= 30 ? key ^ 1 : key) * width + lane];
        total = total * shrink + weight;
        // Tensor cores take the weights in the elements' type, so fused attention kernels round them first.
        sum = sum * (WAY == bug_stale_value && turn >= 64 ? 1 : shrink) +
              (WAY == right_narrow_weights ? in_type(weight) : weight) * value;
        top = next;
    }
    out[query * width + lane] = narrow(quotient(sum, total));
}
