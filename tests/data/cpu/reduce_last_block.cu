// A whole reduction in one launch, with cooperative groups: whichever block ends last adds up the others' sums.
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

__device__ double group_sum(cg::thread_group group, double* scratch, double value) {
    for (int half = group.size() / 2; half > 0; half /= 2) {
        scratch[group.thread_rank()] = value;
        group.sync();
        if (group.thread_rank() < half)
            value += scratch[group.thread_rank() + half];
        group.sync();
    }
    return value;
}

__global__ void reduce_last_block(const float* in, int n, double* partials, unsigned* finished, double* total) {
    extern __shared__ double scratch[];
    __shared__ bool last;
    const cg::thread_block block = cg::this_thread_block();
    double sum = 0;
    for (int i = block.group_index().x * block.size() + block.thread_rank(); i < n; i += gridDim.x * block.size())
        sum += in[i];
    sum = group_sum(block, scratch, sum);
    if (block.thread_rank() == 0) {
        partials[blockIdx.x] = sum;
        __threadfence();
        last = atomicInc(finished, gridDim.x - 1) == gridDim.x - 1;
    }
    cg::sync(block);
    if (last && threadIdx.x < 16) {
        sum = 0;
        for (int b = threadIdx.x; b < gridDim.x; b += 16)
            sum += __ldcg(&partials[b]);
        sum = group_sum(cg::tiled_partition(block, 16), scratch, sum);
        if (threadIdx.x == 0)
            *total = sum;
    }
}
