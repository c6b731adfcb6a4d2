// c = a * b in 64 x 64 tiles, with 4 x 4 results in each thread's registers, and float4 loads through casts.
template <int BM, int BN, int BK, int T>
__global__ void sgemm(int n, int k, const float* a, const float* b, float* c) {
    __shared__ __align__(16) float as[BK * BM];
    __shared__ __align__(16) float bs[BK * BN];
    const unsigned column = threadIdx.x % (BN / T), row = threadIdx.x / (BN / T);
    const unsigned a_row = threadIdx.x / (BK / 4), a_column = threadIdx.x % (BK / 4) * 4;
    const unsigned b_row = threadIdx.x / (BN / 4), b_column = threadIdx.x % (BN / 4) * 4;
    a += blockIdx.y * BM * k;
    b += blockIdx.x * BN;
    c += blockIdx.y * BM * n + blockIdx.x * BN;
    __align__(16) float sums[T * T] = {};
    for (int start = 0; start < k; start += BK, a += BK, b += BK * n) {
        const float4 part = *reinterpret_cast<const float4*>(&a[a_row * k + a_column]);
        as[(a_column + 0) * BM + a_row] = part.x;
        as[(a_column + 1) * BM + a_row] = part.y;
        as[(a_column + 2) * BM + a_row] = part.z;
        as[(a_column + 3) * BM + a_row] = part.w;
        *reinterpret_cast<float4*>(&bs[b_row * BN + b_column]) =
            *reinterpret_cast<const float4*>(&b[b_row * n + b_column]);
        __syncthreads();
        for (int step = 0; step < BK; ++step) {
            float from_a[T], from_b[T];
            for (int i = 0; i < T; ++i)
                from_a[i] = as[step * BM + row * T + i], from_b[i] = bs[step * BN + column * T + i];
            for (int i = 0; i < T; ++i)
                for (int j = 0; j < T; ++j)
                    sums[i * T + j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
    for (int i = 0; i < T; ++i)
        *reinterpret_cast<float4*>(&c[(row * T + i) * n + column * T]) = *reinterpret_cast<float4*>(&sums[i * T]);
}
