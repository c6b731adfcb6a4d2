// Adds to a table whose buckets have spin locks, which threads of one warp contend for.
__global__ void locked_table(const int* keys, int* locks, volatile int* sums, volatile int* counts) {
    const int key = keys[blockIdx.x * blockDim.x + threadIdx.x], bucket = key % 13;
    while (atomicCAS(&locks[bucket], 0, 1) != 0) {
    }
    __threadfence();
    sums[bucket] = sums[bucket] + key;
    counts[bucket] = counts[bucket] + 1;
    __threadfence();
    atomicExch(&locks[bucket], 0);
}
