__global__ void stencil(int n, GLOBAL const float* in, GLOBAL float* out) {
    const int x = blockIdx_x * BX + threadIdx_x, y = blockIdx_y * BY + threadIdx_y, i = y * n + x;
    if (x > 0 && x < n - 1 && y > 0 && y < n - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}
