// The acceleration of each body under the gravity of all the others. A body is (x, y, z, mass).
//   BLOCK    threads along x, each with bodies of its own
//   COARSEN  bodies for each of them, which share every load of another body
//   SPLIT    threads along y, which divide the other bodies between them; it fills a GPU when bodies are few
//   STAGE    other bodies held in shared memory at a time, a multiple of SPLIT; 0 reads them through the cache
//   UNROLL   of the loop over the other bodies

constexpr int unroll = UNROLL;

__device__ void attract(const float4 (&own)[COARSEN], float4 other, float softening, float3 (&sums)[COARSEN]) {
#pragma unroll
    for (int body = 0; body < COARSEN; ++body) {
        const float dx = other.x - own[body].x;
        const float dy = other.y - own[body].y;
        const float dz = other.z - own[body].z;
        const float inverse = rsqrtf(softening + dx * dx + dy * dy + dz * dz);
        const float strength = other.w * inverse * inverse * inverse;
        sums[body].x += strength * dx;
        sums[body].y += strength * dy;
        sums[body].z += strength * dz;
    }
}

// Leaves the total over y with the threads whose y is 0.
__device__ float3 join_split(float3 sum) {
#if SPLIT > 1
    __shared__ float3 parts[SPLIT][BLOCK];
    parts[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y == 0) {
        for (int part = 1; part < SPLIT; ++part) {
            sum.x += parts[part][threadIdx.x].x;
            sum.y += parts[part][threadIdx.x].y;
            sum.z += parts[part][threadIdx.x].z;
        }
    }
    __syncthreads();
#endif
    return sum;
}

__global__ void __launch_bounds__(BLOCK* SPLIT)
    nbody(int n, float softening, const float4* __restrict__ bodies, float4* __restrict__ accelerations) {
    const int first = blockIdx.x * (BLOCK * COARSEN) + threadIdx.x;
    float4 own[COARSEN];
    float3 sums[COARSEN] = {};
#pragma unroll
    for (int body = 0; body < COARSEN; ++body) {
        own[body] = bodies[min(first + body * BLOCK, n - 1)];
    }

#if STAGE > 0
    __shared__ float4 staged[STAGE];
    for (int start = 0; start < n; start += STAGE) {
        for (int slot = threadIdx.y * BLOCK + threadIdx.x; slot < STAGE; slot += BLOCK * SPLIT) {
            // Past the last body come bodies with no mass.
            staged[slot] = start + slot < n ? bodies[start + slot] : make_float4(0.0f, 0.0f, 0.0f, 0.0f);
        }
        __syncthreads();
#pragma unroll unroll
        for (int step = 0; step < STAGE / SPLIT; ++step) {
            attract(own, staged[step * SPLIT + threadIdx.y], softening, sums);
        }
        __syncthreads();
    }
#else
#pragma unroll unroll
    for (int other = threadIdx.y; other < n; other += SPLIT) {
        attract(own, bodies[other], softening, sums);
    }
#endif

#pragma unroll
    for (int body = 0; body < COARSEN; ++body) {
        const float3 sum = join_split(sums[body]);
        if (threadIdx.y == 0 && first + body * BLOCK < n) {
            accelerations[first + body * BLOCK] = make_float4(sum.x, sum.y, sum.z, 0.0f);
        }
    }
}
