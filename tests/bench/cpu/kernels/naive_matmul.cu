__global__ void naive_matmul(int n, GLOBAL const float* a, GLOBAL const float* b, GLOBAL float* c) {
    const int row = blockIdx_y * BY + threadIdx_y, column = blockIdx_x * BX + threadIdx_x;
    if (row < n && column < n) {
        float sum = 0;
        for (int k = 0; k < n; ++k)
            sum += a[row * n + k] * b[k * n + column];
        c[row * n + column] = sum;
    }
}
