// Written as Kernel Tuner's kernels are: it relies on the macros that come with a T1 file of that dialect.

#ifndef kernel_tuner
#define block_size_x 1
#define loop_unroll_factor_taps 1
#endif

static_assert(kernel_tuner == 1 && block_size_y == 1 && block_size_z == 1, "");
static_assert(grid_size_x == (1000 + block_size_x * tile - 1) / (block_size_x * tile) && grid_size_y == 1, "");

__constant__ float taps[8];

__global__ void smooth(float* output, const float* input, const float* taps_again, int n) {
    for (int step = 0; step < tile; ++step) {
        const int i = (blockIdx.x * tile + step) * block_size_x + threadIdx.x;
        if (i < n) {
            float sum = 0;
            #pragma unroll loop_unroll_factor_taps
            for (int tap = 0; tap < tap_count; ++tap) {
                sum += input[i + tap] * (use_symbol ? taps[tap] : taps_again[tap]);
            }
            output[i] = sum;
        }
    }
}
