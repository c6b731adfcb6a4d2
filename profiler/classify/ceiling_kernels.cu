// The kernels that find a device's ceilings, on a GPU and on the CPU device alike.
// WORD is the widest load that suits the device, and WORDS how many of them a thread moves.

__device__ inline unsigned folded(unsigned word) {
    return word;
}
__device__ inline unsigned folded(uint4 word) {
    return word.x ^ word.y ^ word.z ^ word.w;
}

// The grid cycles over the first `tiles` tiles, so their size selects the memory level that serves them.
template <class Load>
__device__ inline void read_tiles(const WORD* data, unsigned* sink, unsigned tiles, unsigned rounds, Load load) {
    unsigned sum = 0;
    for (unsigned round = 0; round < rounds; ++round) {
        const WORD* tile = data + (size_t)((blockIdx.x * rounds + round) & (tiles - 1)) * (THREADS * WORDS);
#pragma unroll
        for (int k = 0; k < WORDS; ++k) {
            sum += folded(load(tile + threadIdx.x + k * THREADS));
        }
    }
    if (sum == 0x9e3779b1) {
        sink[threadIdx.x] = sum;
    }
}

extern "C" __global__ void read_memory(const WORD* data, unsigned* sink, unsigned tiles, unsigned rounds) {
    read_tiles(data, sink, tiles, rounds, [](const WORD* word) { return *word; });
}

// A core reads and writes at once faster than it only reads.
extern "C" __global__ void update_memory(unsigned* data, unsigned*, unsigned step, unsigned) {
    const int i = blockIdx.x * THREADS + threadIdx.x;
    data[i] += step;
}

constexpr int chains = 12;
constexpr int unrolled_rounds = UNROLL;

template <class Real>
__device__ inline void multiply_add(unsigned* sink, Real start, Real factor, unsigned rounds) {
    Real values[chains];
#pragma unroll
    for (int k = 0; k < chains; ++k) {
        values[k] = start;
        start = start + factor;
    }
#pragma unroll unrolled_rounds
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
        for (int k = 0; k < chains; ++k) {
            values[k] = fma(values[k], factor, factor);
        }
    }
#pragma unroll
    for (int k = 0; k < chains; ++k) {
        start = start + values[k];
    }
    reinterpret_cast<Real*>(sink)[blockIdx.x * THREADS + threadIdx.x] = start;
}

#ifdef ON_GPU
extern "C" __global__ void read_past_l1(const WORD* data, unsigned* sink, unsigned tiles, unsigned rounds) {
    read_tiles(data, sink, tiles, rounds, [](const WORD* word) { return __ldcg(word); });
}

// Two halves, without the time that cuda_fp16.h takes to compile.
struct Halves {
    unsigned bits;
};
__device__ inline Halves operator+(Halves a, Halves b) {
    asm("add.f16x2 %0, %0, %1;" : "+r"(a.bits) : "r"(b.bits));
    return a;
}
__device__ inline Halves fma(Halves a, Halves b, Halves c) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a.bits) : "r"(b.bits), "r"(c.bits));
    return a;
}

extern "C" __global__ void fp16(const unsigned*, unsigned* sink, unsigned one, unsigned rounds) {
    multiply_add(sink, Halves{threadIdx.x}, Halves{0x38003800 * one}, rounds);
}

extern "C" __global__ void tensor(const unsigned*, unsigned* sink, unsigned one, unsigned rounds) {
    float sums[chains][4] = {};
    const unsigned halves = 0x38003800 * one;
    for (unsigned round = 0; round < rounds; ++round) {
#pragma unroll
        for (int k = 0; k < chains; ++k) {
#if __CUDA_ARCH__ >= 800
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, "
#else
            asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, "
#endif
                         "{%0,%1,%2,%3};"
                         : "+f"(sums[k][0]), "+f"(sums[k][1]), "+f"(sums[k][2]), "+f"(sums[k][3])
                         : "r"(halves));
        }
    }
    float total = 0;
#pragma unroll
    for (int k = 0; k < chains; ++k) {
        total += sums[k][0] + sums[k][1] + sums[k][2] + sums[k][3];
    }
    sink[blockIdx.x * THREADS + threadIdx.x] = __float_as_uint(total);
}
#endif

extern "C" __global__ void fp32(const unsigned*, unsigned* sink, unsigned one, unsigned rounds) {
    multiply_add<float>(sink, threadIdx.x, 0.5f * one, rounds);
}

extern "C" __global__ void fp64(const unsigned*, unsigned* sink, unsigned one, unsigned rounds) {
    multiply_add<double>(sink, threadIdx.x, 0.5 * one, rounds);
}
