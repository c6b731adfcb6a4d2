__global__ void matmul(int n, GLOBAL const float* a, GLOBAL const float* b, GLOBAL float* c) {
    __shared__ float as[BX][BX], bs[BX][BX];
    const int tx = threadIdx_x, ty = threadIdx_y, row = blockIdx_y * BX + ty, column = blockIdx_x * BX + tx;
    float sum = 0;
    for (int start = 0; start < n; start += BX) {
        as[ty][tx] = a[row * n + start + tx];
        bs[ty][tx] = b[(start + ty) * n + column];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < BX; ++k)
            sum += as[ty][k] * bs[k][tx];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
