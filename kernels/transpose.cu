// Transposes a row-major matrix through shared memory, so that both its loads and its stores are coalesced.
//   TILE              a block moves a square of this side
//   BLOCK_X, BLOCK_Y  threads in a block; both divide TILE, and the fewer there are, the more each one moves
//   PAD               spare floats after each row of the square, which spread a column over the banks

__global__ void transpose(int rows, int columns, const float* __restrict__ input, float* __restrict__ output) {
    __shared__ float square[TILE][TILE + PAD];
    const int top = blockIdx.y * TILE;
    const int left = blockIdx.x * TILE;

#pragma unroll
    for (int down = 0; down < TILE; down += BLOCK_Y) {
#pragma unroll
        for (int across = 0; across < TILE; across += BLOCK_X) {
            const int y = down + threadIdx.y;
            const int x = across + threadIdx.x;
            if (top + y < rows && left + x < columns) {
                square[y][x] = input[(top + y) * columns + left + x];
            }
        }
    }
    __syncthreads();

#pragma unroll
    for (int down = 0; down < TILE; down += BLOCK_Y) {
#pragma unroll
        for (int across = 0; across < TILE; across += BLOCK_X) {
            const int y = down + threadIdx.y;
            const int x = across + threadIdx.x;
            if (left + y < columns && top + x < rows) {
                output[(left + y) * rows + top + x] = square[x][y];
            }
        }
    }
}
