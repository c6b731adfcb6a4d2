// Every atomic, all threads on the same few words.
#include <cuda_fp16.h>

__device__ float atomic_larger(float* address, float value) {
    int seen = __float_as_int(*address), assumed;
    do {
        assumed = seen;
        seen =
            atomicCAS(reinterpret_cast<int*>(address), assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
    } while (seen != assumed);
    return __int_as_float(seen);
}

__global__ void atomics(int* ints, unsigned* words, unsigned long long* longs, float* floats, double* doubles,
                        half* halves, int* taken) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    taken[atomicAdd(&ints[0], 1)] += 1;
    atomicSub(&ints[1], i);
    atomicMin(&ints[2], 7 - i);
    atomicMax(&ints[3], i % 77);
    atomicAnd(&ints[4], ~(1 << i % 9));
    atomicOr(&ints[5], 1 << i % 11);
    atomicXor(&ints[6], i * i);
    atomicAdd(&ints[8], atomicExch(&ints[7], 5));
    atomicInc(&words[0], 16);
    atomicDec(&words[1], 136);
    atomicMax(&words[2], 0x80000000u + i);
    atomicAdd(&longs[0], 1ull << 33);
    atomicMin(&longs[1], (1ull << 40) - i);
    atomicAdd(&floats[0], 0.25f);
    atomic_larger(&floats[1], i * 0.5f);
    atomicAdd(&doubles[i % 2], i);
    atomicAdd(&halves[i % 2], __float2half(1));
}
