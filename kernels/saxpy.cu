// y = a * x + y.
//   BLOCK    threads in a block
//   COARSEN  elements for each thread

__global__ void saxpy(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
    // A thread's elements lie a block apart, so that each load of a warp is coalesced.
    const int first = blockIdx.x * (BLOCK * COARSEN) + threadIdx.x;

    // All loads come before any store, which keeps more of them in flight.
    float results[COARSEN] = {};
#pragma unroll
    for (int step = 0; step < COARSEN; ++step) {
        const int i = first + step * BLOCK;
        if (i < n) {
            results[step] = a * x[i] + y[i];
        }
    }
#pragma unroll
    for (int step = 0; step < COARSEN; ++step) {
        const int i = first + step * BLOCK;
        if (i < n) {
            y[i] = results[step];
        }
    }
}
