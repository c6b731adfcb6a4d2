// Normalises rows of half-precision pairs, with a warp for each row.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
namespace cg = cooperative_groups;

__global__ void layer_norm(const half2* in, const half2* gain, const half2* bias, half2* out, int pairs) {
    const cg::thread_block_tile<32> warp = cg::tiled_partition<32>(cg::this_thread_block());
    const int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
    float sum = 0, squares = 0;
    for (int i = warp.thread_rank(); i < pairs; i += warp.size()) {
        const float2 x = __half22float2(in[row * pairs + i]);
        sum += x.x + x.y;
        squares += x.x * x.x + x.y * x.y;
    }
    const float mean = cg::reduce(warp, sum, cg::plus<float>()) / (2 * pairs);
    const float scale = rsqrtf(cg::reduce(warp, squares, cg::plus<float>()) / (2 * pairs) - mean * mean + 1e-5f);
    for (int i = warp.thread_rank(); i < pairs; i += warp.size()) {
        const half2 x = in[row * pairs + i];
        const half2 normal = __floats2half2_rn((__low2float(x) - mean) * scale, (__high2float(x) - mean) * scale);
        out[row * pairs + i] = __hfma2(normal, gain[i], bias[i]);
    }
}
