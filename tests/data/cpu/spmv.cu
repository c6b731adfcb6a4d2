// CSR matrix times vector, with a tile of 8 lanes for each row. Tiles of one warp go round their loops unequally often.
#include <cooperative_groups.h>

__global__ void spmv(int rows, const int* __restrict__ starts, const int* __restrict__ columns,
                     const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y) {
    const auto tile = cooperative_groups::tiled_partition<8>(cooperative_groups::this_thread_block());
    const int tiles = gridDim.x * tile.meta_group_size();
    for (int row = blockIdx.x * tile.meta_group_size() + tile.meta_group_rank(); row < rows; row += tiles) {
        float sum = 0;
        for (int at = starts[row] + tile.thread_rank(); at < starts[row + 1]; at += tile.size())
            sum += values[at] * __ldg(x + columns[at]);
        for (int by = tile.size() / 2; by > 0; by /= 2)
            sum += tile.shfl_down(sum, by);
        if (tile.thread_rank() == 0)
            y[row] = sum;
    }
}
