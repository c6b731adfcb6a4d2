// y = a * x. ITEMS, the elements for each thread, is fixed when this is compiled; the block size is not.
__global__ void scale(int n, float a, const float* __restrict__ x, float* __restrict__ y) {
    const int first = blockIdx.x * blockDim.x * ITEMS + threadIdx.x;
#pragma unroll
    for (int item = 0; item < ITEMS; ++item) {
        const int i = first + item * blockDim.x;
        if (i < n) {
            y[i] = a * x[i];
        }
    }
}
