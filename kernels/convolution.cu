// A two-dimensional convolution whose kernels take one struct, with their launcher.
#include <cuda_runtime.h>

#include <vector>

#define RADIUS 3

#ifndef ROWS_PER_THREAD
#define ROWS_PER_THREAD 1
#endif

constexpr int filter_width = 2 * RADIUS + 1;

__constant__ float filter[filter_width * filter_width];

struct Shape {
    int width, height;
};

struct Convolution {
    bool rectify;
    const float* image;
    Shape shape;
    const float* bias; // One for each row, or null.
    float gain;
    float* result;
};

__device__ float finish(const Convolution& job, int y, float sum) {
    const float value = job.gain * sum + (job.bias != nullptr ? job.bias[y] : 0.0f);
    return job.rectify ? fmaxf(value, 0.0f) : value;
}

// Each thread makes a column of results, so that it loads each pixel once for all of them.
__global__ void convolve(Convolution job) {
    const int width = job.shape.width;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS_PER_THREAD;
    if (x >= width) {
        return;
    }
    float sums[ROWS_PER_THREAD] = {};
#pragma unroll
    for (int row = 0; row < ROWS_PER_THREAD + 2 * RADIUS; ++row) {
        const int y = top + row - RADIUS;
#pragma unroll
        for (int column = 0; column < filter_width; ++column) {
            const int from = x + column - RADIUS;
            const bool inside = y >= 0 && y < job.shape.height && from >= 0 && from < width;
            const float pixel = inside ? job.image[y * width + from] : 0.0f;
#pragma unroll
            for (int own = 0; own < ROWS_PER_THREAD; ++own) {
                if (row - own >= 0 && row - own < filter_width) {
                    sums[own] += pixel * filter[(row - own) * filter_width + column];
                }
            }
        }
    }
#pragma unroll
    for (int own = 0; own < ROWS_PER_THREAD; ++own) {
        if (top + own < job.shape.height) {
            job.result[(top + own) * width + x] = finish(job, top + own, sums[own]);
        }
    }
}

__global__ void convolve_naive(Convolution job) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y;
    if (x >= job.shape.width) {
        return;
    }
    float sum = 0;
    for (int v = max(y - RADIUS, 0); v <= min(y + RADIUS, job.shape.height - 1); ++v) {
        for (int u = max(x - RADIUS, 0); u <= min(x + RADIUS, job.shape.width - 1); ++u) {
            sum += job.image[v * job.shape.width + u] * filter[(v - y + RADIUS) * filter_width + u - x + RADIUS];
        }
    }
    job.result[y * job.shape.width + x] = finish(job, y, sum);
}

static int ceil_div(int total, int part) {
    return (total + part - 1) / part;
}

void run_convolution(const Convolution& job, const std::vector<float>& taps) {
    cudaMemcpyToSymbol(filter, taps.data(), taps.size() * sizeof(float));
    const dim3 block(16, 16);
    const dim3 grid(ceil_div(job.shape.width, block.x), ceil_div(job.shape.height, block.y * ROWS_PER_THREAD));
    convolve<<<grid, block>>>(job);
}
