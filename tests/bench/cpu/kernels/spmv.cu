__global__ void spmv(int n, GLOBAL const int* starts, GLOBAL const int* columns, GLOBAL const float* values,
                     GLOBAL const float* x, GLOBAL float* y) {
    const int row = blockIdx_x * BX + threadIdx_x;
    if (row < n) {
        float sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; ++at)
            sum += values[at] * x[columns[at]];
        y[row] = sum;
    }
}
