// c = a * b for row-major float matrices: a is m x k, b is k x n. Tiled in shared memory, and again in registers.
//   BLOCK_X, BLOCK_Y  threads in a block
//   TILE_X, TILE_Y    columns and rows of c for each thread
//   TILE_K            how much of k is staged in shared memory at a time
//   VECTOR            floats in one load or store; it divides n, k, TILE_X and TILE_K
//   PAD               spare floats after each row of a's transposed tile, against bank conflicts
//   PREFETCH          1: load the next tiles into registers while these are multiplied

constexpr int threads = BLOCK_X * BLOCK_Y;
constexpr int block_rows = BLOCK_Y * TILE_Y;
constexpr int block_columns = BLOCK_X * TILE_X;

struct alignas(sizeof(float) * VECTOR) Pack {
    float at[VECTOR];
};

// One thread's share of a tile, on its way from global to shared memory.
template <int Rows, int Columns>
struct Share {
    static constexpr int packs_in_row = Columns / VECTOR;
    static constexpr int packs_in_tile = Rows * packs_in_row;
    static constexpr int count = (packs_in_tile + threads - 1) / threads;
    Pack packs[count];

    // Calls visit(pack, row, column) for each of them.
    template <class Visit>
    __device__ void each(Visit visit) {
#pragma unroll
        for (int step = 0; step < count; ++step) {
            const int place = step * threads + threadIdx.y * BLOCK_X + threadIdx.x;
            if (packs_in_tile % threads == 0 || place < packs_in_tile) {
                visit(packs[step], place / packs_in_row, place % packs_in_row * VECTOR);
            }
        }
    }

    // What lies outside the matrix is zero.
    __device__ void load(const float* __restrict__ matrix, int height, int width, int top, int left) {
        each([=](Pack& pack, int row, int column) {
            pack = Pack{};
            if (top + row < height && left + column < width) {
                pack = *reinterpret_cast<const Pack*>(matrix + (top + row) * width + left + column);
            }
        });
    }
};

__global__ void __launch_bounds__(threads)
    matmul(int m, int n, int k, const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c) {
    // Transposed, so that a thread's rows are neighbours and come in one wide load.
    alignas(16) __shared__ float a_tile[TILE_K][block_rows + PAD];
    __shared__ Pack b_tile[TILE_K][block_columns / VECTOR];
    const int top = blockIdx.y * block_rows;
    const int left = blockIdx.x * block_columns;

    Share<block_rows, TILE_K> a_share;
    Share<TILE_K, block_columns> b_share;
    const auto load_tiles = [&](int start) {
        a_share.load(a, m, k, top, start);
        b_share.load(b, k, n, start, left);
    };
    if (PREFETCH) {
        load_tiles(0);
    }

    Pack sums[TILE_Y][TILE_X / VECTOR] = {};
    for (int start = 0; start < k; start += TILE_K) {
        if (!PREFETCH) {
            load_tiles(start);
        }
        a_share.each([&](const Pack& pack, int row, int column) {
#pragma unroll
            for (int v = 0; v < VECTOR; ++v) {
                a_tile[column + v][row] = pack.at[v];
            }
        });
        b_share.each([&](const Pack& pack, int row, int column) { b_tile[row][column / VECTOR] = pack; });
        __syncthreads();
        if (PREFETCH) {
            load_tiles(start + TILE_K);
        }

#pragma unroll 8
        for (int step = 0; step < TILE_K; ++step) {
#pragma unroll
            for (int x = 0; x < TILE_X / VECTOR; ++x) {
                const Pack from_b = b_tile[step][x * BLOCK_X + threadIdx.x];
#pragma unroll
                for (int y = 0; y < TILE_Y; ++y) {
#pragma unroll
                    for (int v = 0; v < VECTOR; ++v) {
                        sums[y][x].at[v] += a_tile[step][threadIdx.y * TILE_Y + y] * from_b.at[v];
                    }
                }
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (int y = 0; y < TILE_Y; ++y) {
#pragma unroll
        for (int x = 0; x < TILE_X / VECTOR; ++x) {
            const int row = top + threadIdx.y * TILE_Y + y;
            const int column = left + (x * BLOCK_X + threadIdx.x) * VECTOR;
            if (row < m && column < n) {
                *reinterpret_cast<Pack*>(c + row * n + column) = sums[y][x];
            }
        }
    }
}
