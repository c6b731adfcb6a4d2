// Passes values round a ring, with a barrier between each step and the next.
__global__ void barriers(int n, int* out) {
    __shared__ int ring[2][BX + 1];
    int value = 0;
    for (int step = 0; step < n; ++step) {
        ring[step & 1][threadIdx_x + 1] = ring[step & 1][0] = step;
        __syncthreads();
        value += ring[step & 1][threadIdx_x];
    }
    out[threadIdx_x] = value;
}
