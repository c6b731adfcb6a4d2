__global__ void global_histogram(int n, const int* in, int* counts) {
    atomicAdd(&counts[in[blockIdx_x * BX + threadIdx_x]], 1);
}
