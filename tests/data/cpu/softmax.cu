// Softmax of each row in one pass, with a warp for each row.
struct Running {
    float largest, sum;
};

__device__ Running join(Running a, Running b) {
    const float largest = fmaxf(a.largest, b.largest);
    return {largest, a.sum * __expf(a.largest - largest) + b.sum * __expf(b.largest - largest)};
}

__global__ void softmax(const float* in, float* out, int rows, int columns) {
    const int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;
    in += size_t(row) * columns;
    Running all = {-1e30f, 0};
    for (int c = threadIdx.x; c < columns; c += 32)
        all = join(all, {in[c], 1});
#pragma unroll
    for (int flip = 16; flip > 0; flip >>= 1)
        all = join(all, {__shfl_xor_sync(~0u, all.largest, flip), __shfl_xor_sync(~0u, all.sum, flip)});
    for (int c = threadIdx.x; c < columns; c += 32)
        out[size_t(row) * columns + c] = expf(in[c] - all.largest) / all.sum;
}
