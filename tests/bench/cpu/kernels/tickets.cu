// Uses what the atomic returns, so that the addition cannot wait.
__global__ void tickets(int n, const int* in, int* counts) {
    if (atomicAdd(&counts[in[blockIdx_x * BX + threadIdx_x]], 1) < 0)
        counts[0] = 0;
}
