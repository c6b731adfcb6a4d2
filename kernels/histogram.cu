// Counts how often each value of a byte occurs.
//   BLOCK    threads in a block
//   WIDTH    bytes in one load
//   COARSEN  loads for each thread
//   COPIES   histograms that a block keeps in shared memory, so that fewer threads contend for a counter

constexpr int bins = 256;

struct alignas(WIDTH) Bytes {
    unsigned char at[WIDTH];
};

__global__ void histogram(int n, const unsigned char* __restrict__ data, unsigned* counts) {
    // A bin's copies lie side by side, and so in different banks.
    __shared__ unsigned copies[bins * COPIES];
    for (int slot = threadIdx.x; slot < bins * COPIES; slot += BLOCK) {
        copies[slot] = 0;
    }
    __syncthreads();

    unsigned* const own = copies + threadIdx.x % COPIES;
    const int whole_loads = n / WIDTH;
#pragma unroll 4
    for (int step = 0; step < COARSEN; ++step) {
        const int load = (blockIdx.x * COARSEN + step) * BLOCK + threadIdx.x;
        if (load < whole_loads) {
            const Bytes bytes = reinterpret_cast<const Bytes*>(data)[load];
#pragma unroll
            for (int byte = 0; byte < WIDTH; ++byte) {
                atomicAdd(own + bytes.at[byte] * COPIES, 1u);
            }
        }
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x < n % WIDTH) {
        atomicAdd(own + data[whole_loads * WIDTH + threadIdx.x] * COPIES, 1u);
    }
    __syncthreads();

    for (int bin = threadIdx.x; bin < bins; bin += BLOCK) {
        unsigned count = 0;
#pragma unroll
        for (int copy = 0; copy < COPIES; ++copy) {
            count += copies[bin * COPIES + copy];
        }
        atomicAdd(counts + bin, count);
    }
}
