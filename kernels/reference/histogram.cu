// One thread for each byte, straight into global memory.

__global__ void plain_histogram(int n, const unsigned char* data, unsigned* counts) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        atomicAdd(counts + data[i], 1u);
    }
}
