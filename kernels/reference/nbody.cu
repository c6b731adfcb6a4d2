// One thread for each body, in double.

__global__ void plain_nbody(int n, float softening, const float4* bodies, float4* accelerations) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }
    double x = 0;
    double y = 0;
    double z = 0;
    for (int j = 0; j < n; ++j) {
        const double dx = static_cast<double>(bodies[j].x) - bodies[i].x;
        const double dy = static_cast<double>(bodies[j].y) - bodies[i].y;
        const double dz = static_cast<double>(bodies[j].z) - bodies[i].z;
        const double square = dx * dx + dy * dy + dz * dz + softening;
        const double strength = bodies[j].w / (square * sqrt(square));
        x += strength * dx;
        y += strength * dy;
        z += strength * dz;
    }
    accelerations[i] = make_float4(x, y, z, 0.0f);
}
