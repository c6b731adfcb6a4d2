// A Jacobi step on a three-dimensional grid, for blocks of any shape.
__global__ void laplace3d(const double* __restrict__ in, double* __restrict__ out, int3 size) {
    const dim3 at(blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                  blockIdx.z * blockDim.z + threadIdx.z);
    if (at.x >= size.x || at.y >= size.y || at.z >= size.z)
        return;
    const unsigned plane = size.x * size.y, i = at.z * plane + at.y * size.x + at.x;
    const bool edge =
        at.x == 0 || at.y == 0 || at.z == 0 || at.x == size.x - 1 || at.y == size.y - 1 || at.z == size.z - 1;
    out[i] =
        edge ? in[i] : (in[i - 1] + in[i + 1] + in[i - size.x] + in[i + size.x] + in[i - plane] + in[i + plane]) / 6;
}
