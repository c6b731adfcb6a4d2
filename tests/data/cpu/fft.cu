// A radix-2 transform of 256 complex points in each block.
constexpr int bits = 8, points = 1 << bits;
__device__ float2 operator*(float2 a, float2 b) {
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

__global__ void fft(const float2* in, float2* out) {
    __shared__ float2 data[points];
    for (int i = threadIdx.x; i < points; i += blockDim.x)
        data[__brev(i) >> (32 - bits)] = in[blockIdx.x * points + i];
    for (int half = 1; half < points; half *= 2) {
        __syncthreads();
        const int within = threadIdx.x % half, at = threadIdx.x / half * 2 * half + within;
        float2 twiddle;
        sincospif(-float(within) / half, &twiddle.y, &twiddle.x);
        const float2 a = data[at], b = data[at + half] * twiddle;
        data[at] = {a.x + b.x, a.y + b.y};
        data[at + half] = {a.x - b.x, a.y - b.y};
    }
    __syncthreads();
    for (int i = threadIdx.x; i < points; i += blockDim.x)
        out[blockIdx.x * points + i] = data[i];
}
