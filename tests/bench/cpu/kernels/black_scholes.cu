__global__ void black_scholes(int n, GLOBAL const float* spot, GLOBAL const float* years, GLOBAL float* call) {
    const int i = blockIdx_x * BX + threadIdx_x;
    if (i < n) {
        const float spread = 0.3f * sqrt(years[i]), d = (log(spot[i]) + 0.065f * years[i]) / spread;
        call[i] = 0.5f * (spot[i] * erfc(-0.70710678f * d) - exp(-0.02f * years[i]) * erfc(0.70710678f * (spread - d)));
    }
}
