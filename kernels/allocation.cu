// One row of the resource-allocation recurrence. With j units to share out, the most that activities 0 to i can gain is
//   best[i][j] = max over x <= j of best[i - 1][j - x] + gain[i][x].
// Column j takes j steps, so equal shares of a row are far from equal work.
//   BLOCK   threads in a block
//   UNROLL  steps of the loop at a time

constexpr int unroll = UNROLL;

__global__ void allocate(int columns, int activities, const int* __restrict__ gains, const int* __restrict__ previous,
                         int* __restrict__ best, const int* __restrict__ row, int* __restrict__ next_row) {
    const int j = blockIdx.x * BLOCK + threadIdx.x;
    if (j >= columns) {
        return;
    }
    const int* const gain = gains + *row % activities * columns;
    int most = 0;
#pragma unroll unroll
    for (int x = 0; x <= j; ++x) {
        most = max(most, previous[j - x] + gain[x]);
    }
    best[j] = most;
    if (j == 0) {
        *next_row = *row + 1;
    }
}
