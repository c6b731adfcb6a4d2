__global__ void nbody(int n, GLOBAL const float4* bodies, GLOBAL float* pull) {
    __shared__ float4 tile[BX];
    const int i = blockIdx_x * BX + threadIdx_x;
    const float4 own = bodies[i];
    float x = 0, y = 0, z = 0;
    for (int start = 0; start < n; start += BX) {
        tile[threadIdx_x] = bodies[start + threadIdx_x];
        __syncthreads();
        for (int j = 0; j < BX; ++j) {
            const float dx = tile[j].x - own.x, dy = tile[j].y - own.y, dz = tile[j].z - own.z;
            const float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f),
                        force = tile[j].w * inverse * inverse * inverse;
            x += dx * force, y += dy * force, z += dz * force;
        }
        __syncthreads();
    }
    pull[i] = x, pull[n + i] = y, pull[2 * n + i] = z;
}
