// LU factors of 16 x 16 matrices, in place, with a block of half a warp for each.
#define SIDE 16
__global__ void lu(double* matrices) {
    __shared__ double m[SIDE][SIDE];
    double* own = matrices + blockIdx.x * SIDE * SIDE;
    const int t = threadIdx.x;
    for (int row = 0; row < SIDE; ++row)
        m[row][t] = own[row * SIDE + t];
    __syncthreads();
    for (int i = 0; i < SIDE - 1; ++i) {
        if (t > i) {
            for (int j = 0; j < i; ++j)
                m[t][i] -= m[t][j] * m[j][i];
            m[t][i] /= m[i][i];
        }
        __syncthreads();
        if (t > i)
            for (int j = 0; j <= i; ++j)
                m[i + 1][t] -= m[i + 1][j] * m[j][t];
        __syncthreads();
    }
    for (int row = 1; row < SIDE; ++row)
        own[row * SIDE + t] = m[row][t];
}
