__global__ void grid_stride(int n, GLOBAL const float* x, GLOBAL float* y) {
    for (int i = blockIdx_x * BX + threadIdx_x; i < n; i += gridDim_x * BX)
        y[i] = 2.5f * x[i] + y[i];
}
