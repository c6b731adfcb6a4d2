__global__ void reduction(int n, GLOBAL const int* in, GLOBAL int* total) {
    __shared__ int partial[BX];
    const int t = threadIdx_x, i = blockIdx_x * BX + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (int reach = BX / 2; reach > 0; reach /= 2) {
        if (t < reach)
            partial[t] += partial[t + reach];
        __syncthreads();
    }
    if (t == 0)
        atomicAdd(total, partial[0]);
}
