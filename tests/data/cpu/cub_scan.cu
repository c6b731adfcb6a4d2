// Each block's exclusive sums and its largest element, by CUB.
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>

struct Larger {
    __device__ int operator()(int a, int b) const { return a > b ? a : b; }
};

template <int Threads, int Items>
__global__ void cub_scan(const int* in, int n, int* sums, int* largest, int* warp_sums) {
    using Load = cub::BlockLoad<int, Threads, Items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<int, Threads>;
    using Reduce = cub::BlockReduce<int, Threads>;
    using Store = cub::BlockStore<int, Threads, Items, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    __shared__ union {
        typename Load::TempStorage load;
        typename Scan::TempStorage scan;
        typename Reduce::TempStorage reduce;
        typename Store::TempStorage store;
    } storage;
    __shared__ cub::WarpReduce<int>::TempStorage warp_storage[Threads / 32];

    const int base = blockIdx.x * Threads * Items;
    int items[Items];
    Load(storage.load).Load(in + base, items, n - base, 0);
    __syncthreads();
    const int of_warp = cub::WarpReduce<int>(warp_storage[threadIdx.x / 32]).Sum(items[0]);
    if (threadIdx.x == 0)
        warp_sums[blockIdx.x] = of_warp;
    const int most = Reduce(storage.reduce).Reduce(items, Larger());
    if (threadIdx.x == 0)
        largest[blockIdx.x] = most;
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items);
    __syncthreads();
    Store(storage.store).Store(sums + base, items, n - base);
}
