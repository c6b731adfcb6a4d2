__global__ void saxpy(int n, GLOBAL const float* x, GLOBAL float* y) {
    const int i = blockIdx_x * BX + threadIdx_x;
    if (i < n)
        y[i] = 2.5f * x[i] + y[i];
}
