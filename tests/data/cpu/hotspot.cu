// Several steps of heat flow in one launch. A block's tile is valid over one cell less on each side after each step.
constexpr int side = 16;
__global__ void hotspot(const float* heat, const float* power, float* out, int width, int height, int steps) {
    __shared__ float tiles[2][side][side];
    const int tx = threadIdx.x, ty = threadIdx.y, inner = side - 2 * steps;
    const int x = blockIdx.x * inner - steps + tx, y = blockIdx.y * inner - steps + ty;
    const bool inside = x >= 0 && x < width && y >= 0 && y < height;
    if (inside)
        tiles[0][ty][tx] = heat[y * width + x];
    bool valid = false;
    for (int step = 0; step < steps; ++step) {
        __syncthreads();
        const auto& old = tiles[step & 1];
        valid = inside && min(tx, ty) > step && max(tx, ty) < side - 1 - step;
        if (!valid)
            continue;
        const float around = old[ty][x > 0 ? tx - 1 : tx] + old[ty][x < width - 1 ? tx + 1 : tx] +
                             old[y > 0 ? ty - 1 : ty][tx] + old[y < height - 1 ? ty + 1 : ty][tx];
        tiles[~step & 1][ty][tx] = old[ty][tx] + 0.1f * (around - 4 * old[ty][tx]) + power[y * width + x];
    }
    if (valid)
        out[y * width + x] = tiles[steps & 1][ty][tx];
}
