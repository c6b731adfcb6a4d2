__global__ void scale4(int n, GLOBAL const float4* x, GLOBAL float4* y) {
    const int i = blockIdx_x * BX + threadIdx_x;
    if (i < n / 4) {
        float4 v = x[i];
        v.x *= 2, v.y *= 2, v.z *= 2, v.w *= 2;
        y[i] = v;
    }
}
