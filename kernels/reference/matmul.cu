// One thread for each element of c, adding in double.

__global__ void plain_matmul(int m, int n, int k, const float* a, const float* b, float* c) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y;
    const int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < m && column < n) {
        double sum = 0;
        for (int step = 0; step < k; ++step) {
            sum += static_cast<double>(a[row * k + step]) * b[step * n + column];
        }
        c[row * n + column] = static_cast<float>(sum);
    }
}
