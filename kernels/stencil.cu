// Replaces each point of an image by a weighted sum of the square round it. The image's edge is repeated outwards.
//   RADIUS            the square reaches this far each way
//   BLOCK_X, BLOCK_Y  threads in a block
//   TILE_X, TILE_Y    points for each thread
//   ADJACENT          1: a thread's columns are neighbours and share loads. 0: they lie a block apart and coalesce.
//   STAGED            1: the block's part of the image is read through shared memory. 0: through the cache.
//   PAD               spare floats after each staged row

constexpr int side = 2 * RADIUS + 1;
constexpr int block_width = BLOCK_X * TILE_X;
constexpr int block_height = BLOCK_Y * TILE_Y;

__constant__ float weights[side * side];

__device__ float clamped(const float* __restrict__ image, int width, int height, int x, int y) {
    return image[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)];
}

// Where one of a thread's columns lies in its block.
__device__ int column_of(int column) {
    return ADJACENT ? threadIdx.x * TILE_X + column : column * BLOCK_X + threadIdx.x;
}

__global__ void __launch_bounds__(BLOCK_X* BLOCK_Y)
    stencil(int width, int height, const float* __restrict__ input, float* __restrict__ output) {
    const int left = blockIdx.x * block_width;
    const int top = blockIdx.y * block_height;

#if STAGED
    __shared__ float staged[block_height + 2 * RADIUS][block_width + 2 * RADIUS + PAD];
    for (int y = threadIdx.y; y < block_height + 2 * RADIUS; y += BLOCK_Y) {
        for (int x = threadIdx.x; x < block_width + 2 * RADIUS; x += BLOCK_X) {
            staged[y][x] = clamped(input, width, height, left + x - RADIUS, top + y - RADIUS);
        }
    }
    __syncthreads();
#endif

    // Each input row is read once, and added to all of the thread's rows that it reaches.
    const int first_row = threadIdx.y * TILE_Y;
    float sums[TILE_Y][TILE_X] = {};
#pragma unroll
    for (int y = 0; y < TILE_Y + 2 * RADIUS; ++y) {
#pragma unroll
        for (int column = 0; column < TILE_X; ++column) {
#pragma unroll
            for (int dx = 0; dx < side; ++dx) {
                const int x = column_of(column) + dx;
#if STAGED
                const float value = staged[first_row + y][x];
#else
                const float value = clamped(input, width, height, left + x - RADIUS, top + first_row + y - RADIUS);
#endif
#pragma unroll
                for (int row = 0; row < TILE_Y; ++row) {
                    if (y - row >= 0 && y - row < side) {
                        sums[row][column] += weights[(y - row) * side + dx] * value;
                    }
                }
            }
        }
    }

#pragma unroll
    for (int row = 0; row < TILE_Y; ++row) {
#pragma unroll
        for (int column = 0; column < TILE_X; ++column) {
            const int x = left + column_of(column);
            const int y = top + first_row + row;
            if (x < width && y < height) {
                output[y * width + x] = sums[row][column];
            }
        }
    }
}
