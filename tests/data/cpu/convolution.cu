// A row filter with its taps in constant memory, and a halo staged by the first threads of each row.
#define RADIUS 4
namespace filter {
__constant__ float taps[2 * RADIUS + 1];
}

__global__ void convolution(const float* in, float* out, unsigned width) {
    extern __shared__ float staged[];
    float* row = staged + threadIdx.y * (blockDim.x + 2 * RADIUS) + RADIUS;
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x, line = (blockIdx.y * blockDim.y + threadIdx.y) * width;
    row[threadIdx.x] = x < width ? in[line + x] : 0;
    if (threadIdx.x < RADIUS) {
        row[int(threadIdx.x) - RADIUS] = x >= RADIUS ? in[line + x - RADIUS] : 0;
        row[threadIdx.x + blockDim.x] = x + blockDim.x < width ? in[line + x + blockDim.x] : 0;
    }
    __syncthreads();
    float sum = 0;
#pragma unroll
    for (int d = -RADIUS; d <= RADIUS; ++d)
        sum += filter::taps[RADIUS - d] * row[int(threadIdx.x) + d];
    if (x < width)
        out[line + x] = sum;
}
