// One thread for each point, adding in double.

__constant__ float weights[(2 * RADIUS + 1) * (2 * RADIUS + 1)];

__global__ void plain_stencil(int width, int height, const float* input, float* output) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) {
        return;
    }
    double sum = 0;
    int tap = 0;
    for (int y = i / width - RADIUS; y <= i / width + RADIUS; ++y) {
        for (int x = i % width - RADIUS; x <= i % width + RADIUS; ++x) {
            const int row = y < 0 ? 0 : y < height ? y : height - 1;
            const int column = x < 0 ? 0 : x < width ? x : width - 1;
            sum += static_cast<double>(weights[tap++]) * input[row * width + column];
        }
    }
    output[i] = static_cast<float>(sum);
}
