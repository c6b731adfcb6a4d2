__global__ void one_counter(int n, const int* in, int* total) {
    atomicAdd(total, in[blockIdx_x * BX + threadIdx_x]);
}
