__global__ void plain_allocate(int columns, int activities, const int* gains, const int* previous, int* best,
                               const int* row, int* next_row) {
    const int j = blockIdx.x * blockDim.x + threadIdx.x;
    if (j < columns) {
        int most = 0;
        for (int kept = 0; kept <= j; ++kept) {
            most = max(most, previous[kept] + gains[*row % activities * columns + j - kept]);
        }
        best[j] = most;
        *next_row = *row + 1;
    }
}
