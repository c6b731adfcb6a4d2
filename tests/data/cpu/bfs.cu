// Breadth-first search of a small graph in one block, with queues in shared memory and aggregated pushes.
#include <cooperative_groups.h>

struct Node {
    int first_edge, edge_count;
};

__device__ int reserve(int* size) {
    const auto pushing = cooperative_groups::coalesced_threads();
    int first = 0;
    if (pushing.thread_rank() == 0)
        first = atomicAdd(size, pushing.size());
    return pushing.shfl(first, 0) + pushing.thread_rank();
}

__global__ void bfs(const Node* nodes, const int* edges, int* depths) {
    __shared__ int queues[2][2048], sizes[2];
    if (threadIdx.x == 0)
        queues[0][0] = 0, sizes[0] = 1, depths[0] = 0;
    for (int depth = 0;; ++depth) {
        const int now = depth & 1;
        __syncthreads();
        const int size = sizes[now];
        if (size == 0)
            break;
        if (threadIdx.x == 0)
            sizes[!now] = 0;
        __syncthreads();
        for (int at = threadIdx.x; at < size; at += blockDim.x) {
            const Node node = nodes[queues[now][at]];
            for (int edge = node.first_edge; edge < node.first_edge + node.edge_count; ++edge)
                if (atomicCAS(&depths[edges[edge]], -1, depth + 1) == -1)
                    queues[!now][reserve(&sizes[!now])] = edges[edge];
        }
    }
}
