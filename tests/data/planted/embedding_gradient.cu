// Adds each token's gradient to its row of a table, with atomics in the type of the elements.
#include "planted.cuh"

__global__ void embedding_gradient(int tokens, int width, const int* rows, T* gradient, T* table) {
    const int turn = thread_index() / width, column = thread_index() % width;
    if (turn >= covered(tokens, 8) || (WAY == bug_off_by_one && column == width - 1)) {
        return;
    }
    const int token = WAY == right_reversed ? tokens - 1 - turn : turn, row = rows[token];
    float amount = gradient[WAY == bug_swapped_index ? column * tokens + token : token * width + column];
    if (WAY == right_in_pairs) {
        // Neighbours that share a row add up first, and save an atomic.
        if ((token ^ 1) < tokens && rows[token ^ 1] == row) {
            if (token % 2 == 1) {
                return;
            }
            amount += float(gradient[(token + 1) * width + column]);
        }
    }
    // Row 0 is taken for padding, which it is not here.
    if ((WAY == bug_skipped_update && row == 0) || (WAY == bug_dropped_term_one && token == 0) ||
        (WAY == bug_small_values_flushed && fabsf(amount) < 2e-3f)) {
        return;
    }
    atomicAdd(&table[row * width + column], T(WAY == bug_wrong_scale ? 0.9f * amount : amount));
    if (WAY == bug_damaged_input) {
        gradient[token * width + column] = T(0.0f);
    }
}

__global__ void embedding_reference(int tokens, int width, const int* rows, const T* gradient, T* table) {
    const int row = blockIdx.x, column = threadIdx.x;
    double sum = float(table[row * width + column]);
    for (int token = 0; token < tokens; ++token) {
        sum += rows[token] == row ? float(gradient[token * width + column]) : 0;
    }
    table[row * width + column] = T(sum);
}
