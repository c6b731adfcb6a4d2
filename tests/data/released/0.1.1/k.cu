// Doubles x.
__global__ void twice(const float* x, float* y) {
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    y[i] = 2 * x[i];
}
