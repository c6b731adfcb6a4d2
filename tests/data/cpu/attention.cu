// Causal attention with a thread for each query, and keys and values passing through shared memory a tile at a time.
template <int Depth, int Tile>
__global__ void attention(const float* q, const float* k, const float* v, float* out, int length) {
    __shared__ float keys[Tile][Depth], values[Tile][Depth];
    const int query = blockIdx.x * Tile + threadIdx.x;
    float own[Depth], sums[Depth] = {}, largest = -1e30f, weight = 0;
    for (int d = 0; d < Depth; ++d)
        own[d] = query < length ? q[query * Depth + d] * rsqrtf(Depth) : 0;
    for (int start = 0; start <= blockIdx.x * Tile; start += Tile) {
        for (int i = threadIdx.x; i < Tile * Depth && start * Depth + i < length * Depth; i += Tile) {
            keys[i / Depth][i % Depth] = k[start * Depth + i];
            values[i / Depth][i % Depth] = v[start * Depth + i];
        }
        __syncthreads();
        for (int j = 0; j < Tile && start + j < length; ++j) {
            if (start + j > query)
                break;
            float score = 0;
            for (int d = 0; d < Depth; ++d)
                score = fmaf(own[d], keys[j][d], score);
            const float next = max(largest, score), fade = expf(largest - next), share = expf(score - next);
            for (int d = 0; d < Depth; ++d)
                sums[d] = sums[d] * fade + share * values[j][d];
            weight = weight * fade + share;
            largest = next;
        }
        __syncthreads();
    }
    for (int d = 0; d < Depth && query < length; ++d)
        out[query * Depth + d] = sums[d] / weight;
}
