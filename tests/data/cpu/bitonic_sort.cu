// Sorts each block's keys, with their values, in shared memory.
template <class T>
__device__ inline void exchange(T& a, T& b) {
    const T kept = a;
    a = b;
    b = kept;
}

template <int Size>
__global__ void __launch_bounds__(Size / 2) bitonic_sort(unsigned* keys, float* values) {
    __shared__ unsigned k[Size];
    __shared__ float v[Size];
    keys += blockIdx.x * Size;
    values += blockIdx.x * Size;
    for (int i = threadIdx.x; i < Size; i += blockDim.x)
        k[i] = keys[i], v[i] = values[i];
    for (unsigned size = 2; size <= Size; size <<= 1) {
        const bool rising = (threadIdx.x & (size / 2)) == 0;
        for (unsigned stride = size / 2; stride > 0; stride >>= 1) {
            __syncthreads();
            const unsigned at = 2 * threadIdx.x - (threadIdx.x & (stride - 1));
            if ((k[at] > k[at + stride]) == rising) {
                exchange(k[at], k[at + stride]);
                exchange(v[at], v[at + stride]);
            }
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < Size; i += blockDim.x)
        keys[i] = k[i], values[i] = v[i];
}
