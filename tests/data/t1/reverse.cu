// Reverses each run of 32 numbers, scales it and adds a bias.

__constant__ float bias[1];

extern "C" __global__ void reverse(const int* input, float* output, float scale, const float* unused) {
    extern __shared__ STAGED staged[];
    const int i = blockIdx.x * THREADS + threadIdx.x;
    staged[threadIdx.x] = input[i];
    __syncthreads();
    output[i] = staged[threadIdx.x ^ 31] * scale + bias[0];
}
