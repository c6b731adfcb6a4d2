// Counts the ways to place queens, by recursion from each placing of the first two.
__device__ int complete(unsigned free, unsigned left, unsigned right) {
    int ways = free == 0;
    for (unsigned open = free & ~left & ~right; open != 0; open &= open - 1) {
        const unsigned queen = open & -open;
        ways += complete(free ^ queen, (left | queen) << 1, (right | queen) >> 1);
    }
    return ways;
}

__global__ void queens(unsigned long long* ways) {
    const unsigned first = 1u << threadIdx.x, second = 1u << threadIdx.y, all = (1u << blockDim.x) - 1;
    if (second & (first | first << 1 | first >> 1))
        return;
    atomicAdd(ways, complete(all ^ first ^ second, (first << 1 | second) << 1, (first >> 1 | second) >> 1));
}
