__global__ void transpose(int n, GLOBAL const float* in, GLOBAL float* out) {
    __shared__ float tile[BX][BX + 1];
    const int tx = threadIdx_x, left = blockIdx_x * BX, top = blockIdx_y * BX;
    for (int j = 0; j < BX; j += BY)
        tile[threadIdx_y + j][tx] = in[(top + threadIdx_y + j) * n + left + tx];
    __syncthreads();
    for (int j = 0; j < BX; j += BY)
        out[(left + threadIdx_y + j) * n + top + tx] = tile[tx][threadIdx_y + j];
}
