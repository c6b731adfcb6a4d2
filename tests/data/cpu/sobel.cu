// Edge strength of an image of bytes, whose border is repeated outwards.
__global__ void sobel(const unsigned char* image, unsigned char* edges, int width, int height) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height)
        return;
    const int x = i % width, y = i / width;
    const auto at = [&](int dx, int dy) -> int {
        return image[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    };
    const int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    const int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    edges[i] = min((abs(across) + abs(down)) / 3, 255);
}
