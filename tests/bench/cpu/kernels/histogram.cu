__global__ void histogram(int n, GLOBAL const int* in, GLOBAL int* counts) {
    __shared__ int own[256];
    for (int bin = threadIdx_x; bin < 256; bin += BX)
        own[bin] = 0;
    __syncthreads();
    for (int step = 0; step < 16; ++step) {
        const int i = (blockIdx_x * 16 + step) * BX + threadIdx_x;
        if (i < n)
            atomicAdd(&own[in[i]], 1);
    }
    __syncthreads();
    for (int bin = threadIdx_x; bin < 256; bin += BX)
        atomicAdd(&counts[bin], own[bin]);
}
